package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Endpoint is where an engine listens. It is resolved once and given to both the client and Compose,
// since the Docker CLI follows contexts and the client does not.
type Endpoint struct {
	URL       string `json:"url"`
	CertPath  string `json:"cert_path,omitempty"` // set if, and only if, the engine speaks TLS
	VerifyTLS bool   `json:"verify_tls,omitempty"`
}

// Resolve chooses as the Docker CLI does: DOCKER_HOST, then DOCKER_CONTEXT, then the current context.
func Resolve(ctx context.Context) (Endpoint, error) {
	host := os.Getenv("DOCKER_HOST")
	if host == "" {
		if name := contextName(); name != "" && name != "default" {
			return fromContext(ctx, name)
		}
		host = defaultURL
	}
	if !strings.Contains(host, "://") {
		host = "tcp://" + host
	}
	endpoint := Endpoint{URL: host, VerifyTLS: os.Getenv("DOCKER_TLS_VERIFY") != ""}
	if endpoint.VerifyTLS || os.Getenv("DOCKER_TLS") != "" {
		endpoint.CertPath = cmp.Or(os.Getenv("DOCKER_CERT_PATH"), ConfigDir())
	}
	return endpoint, nil
}

// ConfigDir is the Docker CLI's own folder.
func ConfigDir() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
}

func contextName() string {
	var config struct{ CurrentContext string }
	text, _ := os.ReadFile(filepath.Join(ConfigDir(), "config.json"))
	_ = json.Unmarshal(text, &config) // the CLI too carries on without a config that it cannot read
	return cmp.Or(os.Getenv("DOCKER_CONTEXT"), config.CurrentContext)
}

func fromContext(ctx context.Context, name string) (Endpoint, error) {
	const format = "{{.Endpoints.docker.Host}}\n{{if .TLSMaterial.docker}}{{.Storage.TLSPath}}/docker{{end}}\n{{.Endpoints.docker.SkipTLSVerify}}"
	out, err := exec.CommandContext(ctx, "docker", "context", "inspect", "--format", format, "--", name).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	lines := strings.Split(string(out), "\n")
	if err != nil || len(lines) < 3 {
		return Endpoint{}, fmt.Errorf("cannot read the Docker context %q: %w", name, err)
	}
	return Endpoint{URL: lines[0], CertPath: lines[1], VerifyTLS: lines[1] != "" && lines[2] != "true"}, nil
}

// Env makes any Docker program use this endpoint and no other.
func (e Endpoint) Env() []string {
	flag := map[bool]string{true: "1"}
	return []string{
		"DOCKER_HOST=" + e.URL, "DOCKER_CONTEXT=", "DOCKER_CERT_PATH=" + e.CertPath,
		"DOCKER_TLS=" + flag[e.CertPath != ""], "DOCKER_TLS_VERIFY=" + flag[e.VerifyTLS],
	}
}

// dialThroughCLI leaves ssh and TLS to the Docker CLI, which has the user's settings for them.
func (e Endpoint) dialThroughCLI(context.Context, string, string) (net.Conn, error) {
	command := exec.Command("docker", "system", "dial-stdio") //nolint:noctx // it lives as long as the connection
	command.Env = append(os.Environ(), e.Env()...)
	stdin, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	ours, theirs := net.Pipe()
	command.Stdout = theirs
	if err := command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(stdin, theirs)
		_ = command.Process.Kill()
	}()
	go func() {
		_ = command.Wait()
		theirs.Close()
	}()
	return ours, nil
}
