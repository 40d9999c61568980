package engine

import (
	"encoding/pem"
	"io"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/sys/files"
)

func TestPortsAreOnTheEnginesMachine(t *testing.T) {
	for url, want := range map[string]string{
		"unix:///run/docker.sock": "127.0.0.1", "tcp://localhost:2375": "127.0.0.1", "tcp://docker:2376": "docker",
		"ssh://me@build.example:2222": "build.example", "tcp://[2001:db8::1]:2375": "2001:db8::1",
	} {
		if got, _ := findHost(Endpoint{URL: url}, "", false, nil); got.Name != want {
			t.Errorf("%s: got %s, want %s", url, got.Name, want)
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

// The contexts are only read, and nothing connects to the hosts that they name.
func TestAContextGivesItsEndpoint(t *testing.T) {
	testenv.NeedTool(t, "docker")
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("DOCKER_HOST", "")
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	testenv.WriteFiles(t, dir, map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	address, ca := "tcp://"+server.Listener.Addr().String(), ",ca="+filepath.Join(dir, "ca.pem")
	for name, settings := range map[string]string{"plain": "", "verified": ca, "unverified": ca + ",skip-tls-verify=true"} {
		if out, err := exec.CommandContext(t.Context(), "docker", "context", "create", name, "--docker", "host="+address+settings).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		got, err := fromContext(t.Context(), name)
		if err != nil || got.URL != address || got.VerifyTLS != (name == "verified") || files.IsRegular(got.CertPath+"/ca.pem") != (name != "plain") {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}
