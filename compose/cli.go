package compose

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
)

var systemPluginDirs = []string{
	"/usr/local/lib/docker/cli-plugins", "/usr/local/libexec/docker/cli-plugins",
	"/usr/lib/docker/cli-plugins", "/usr/libexec/docker/cli-plugins",
}

// findCompose gives the user's Compose command. The plugin also runs by itself, which spares each
// start the Docker CLI's search for it.
func findCompose() ([]string, error) {
	if chosen := os.Getenv("CONFRUN_COMPOSE"); strings.TrimSpace(chosen) != "" {
		if _, err := exec.LookPath(chosen); err == nil { // a path may hold spaces
			return []string{chosen}, nil
		}
		return strings.Fields(chosen), nil
	}
	for _, dir := range append([]string{filepath.Join(engine.ConfigDir(), "cli-plugins")}, systemPluginDirs...) {
		if plugin, err := exec.LookPath(filepath.Join(dir, "docker-compose")); err == nil {
			return []string{plugin}, nil
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	if exec.CommandContext(ctx, "docker", "compose", "version").Run() == nil {
		return []string{"docker", "compose"}, nil
	}
	if _, err := exec.LookPath("docker-compose"); err == nil {
		return []string{"docker-compose"}, nil
	}
	return nil, errors.New("found neither `docker compose` nor `docker-compose`: install Compose, or name its command in CONFRUN_COMPOSE")
}
