package engine

import (
	"io"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestPortsAreOnTheEnginesMachine(t *testing.T) {
	for url, want := range map[string]string{
		"unix:///run/docker.sock": "127.0.0.1", "tcp://localhost:2375": "127.0.0.1", "tcp://docker:2376": "docker",
		"ssh://me@build.example:2222": "build.example", "tcp://[2001:db8::1]:2375": "2001:db8::1",
	} {
		if got := (Endpoint{URL: url}).Host(); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}

// This is the way to engines behind ssh or TLS.
func TestTheCLICanCarryTheConnection(t *testing.T) {
	testenv.NeedDocker(t)
	endpoint, err := Resolve(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	conn, err := endpoint.dialThroughCLI(t.Context(), "", "")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "GET /_ping HTTP/1.1\r\nHost: docker\r\nConnection: close\r\n\r\n")
	if answer, _ := io.ReadAll(conn); !strings.HasPrefix(string(answer), "HTTP/1.1 200") {
		t.Fatalf("got %q", answer)
	}
}
