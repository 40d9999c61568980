package compose

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
)

var systemPluginDirs = []string{
	"/usr/local/lib/docker/cli-plugins", "/usr/local/libexec/docker/cli-plugins",
	"/usr/lib/docker/cli-plugins", "/usr/libexec/docker/cli-plugins",
}

// takesOverrides reports whether Compose knows `!override`, without which a file cannot replace a port.
func (h *Host) takesOverrides(ctx context.Context, compose []string) bool {
	h.askVersion.Do(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second) // other stacks use the answer
		defer cancel()
		version, err := exec.CommandContext(ctx, compose[0], slices.Concat(compose[1:], []string{"version", "--short"})...).Output()
		h.oldCompose = err != nil || predatesOverride(string(version))
	})
	return !h.oldCompose
}

// predatesOverride takes a build with no number, which prints "dev", for a new one.
func predatesOverride(version string) bool {
	numbers := make([]int, 3)
	_, err := fmt.Sscanf(strings.TrimPrefix(version, "v"), "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2])
	return err == nil && slices.Compare(numbers, []int{2, 24, 4}) < 0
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
