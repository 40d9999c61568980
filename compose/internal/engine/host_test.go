package engine

import "testing"

func TestFindHost(t *testing.T) {
	const socket = "unix:///run/docker.sock"
	for name, test := range map[string]struct {
		url, override string
		inContainer   bool
		gateway       string
		want          Host
	}{
		"on the engine's machine":       {socket, "", false, "192.0.2.1", Host{Name: "127.0.0.1"}},
		"with its socket mounted":       {socket, "", true, "192.0.2.1", Host{Name: "192.0.2.1", Gateway: true}},
		"in the engine's own container": {socket, "", true, "", Host{Name: "127.0.0.1"}},
		"with GitLab's Docker service":  {"tcp://docker:2376", "", true, "192.0.2.1", Host{Name: "docker"}},
		"overridden":                    {socket, "host.example", true, "192.0.2.1", Host{Name: "host.example"}},
	} {
		got, err := findHost(Endpoint{URL: test.url}, test.override, test.inContainer, func() (string, error) { return test.gateway, nil })
		if err != nil || got != test.want {
			t.Errorf("%s: got %v and %v, want %v", name, got, err, test.want)
		}
	}
}

func TestAGatewayThatIsNotNamedIsTheSubnetsFirstAddress(t *testing.T) {
	if got := gatewayOf("", "192.0.2.0/24") + " " + gatewayOf("192.0.2.9", "192.0.2.0/24"); got != "192.0.2.1 192.0.2.9" {
		t.Errorf("got %s", got)
	}
}
