package containers

import (
	"context"
	"errors"
	"fmt"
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

// CLI is the user's Compose.
type CLI struct {
	Argv []string
	// TakesOverride says that it knows `!override`, without which one file cannot replace another's port.
	TakesOverride bool
}

// FindCLI finds Compose, unless the user has chosen a command.
func FindCLI(chosen string) (CLI, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute) // all stacks share the answer
	defer cancel()
	argv := findCommand(ctx, chosen)
	if argv == nil {
		return CLI{}, errors.New("found neither `docker compose` nor `docker-compose`: install Compose, or name its command in CONFRUN_COMPOSE")
	}
	version, err := exec.CommandContext(ctx, argv[0], slices.Concat(argv[1:], []string{"version", "--short"})...).Output()
	return CLI{argv, err == nil && !predatesOverride(string(version))}, nil
}

// findCommand prefers to run the plugin by itself, which spares each start the Docker CLI's search for it.
func findCommand(ctx context.Context, chosen string) []string {
	if _, err := exec.LookPath(chosen); err == nil { // a path may hold spaces
		return []string{chosen}
	} else if words := strings.Fields(chosen); len(words) > 0 {
		return words
	}
	for _, dir := range append([]string{filepath.Join(engine.ConfigDir(), "cli-plugins")}, systemPluginDirs...) {
		if plugin, err := exec.LookPath(filepath.Join(dir, "docker-compose")); err == nil {
			return []string{plugin}
		}
	}
	if exec.CommandContext(ctx, "docker", "compose", "version").Run() == nil {
		return []string{"docker", "compose"}
	}
	if _, err := exec.LookPath("docker-compose"); err == nil {
		return []string{"docker-compose"}
	}
	return nil
}

// predatesOverride takes a build with no number, which prints "dev", for a new one.
func predatesOverride(version string) bool {
	numbers := make([]int, 3)
	_, err := fmt.Sscanf(strings.TrimPrefix(version, "v"), "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2])
	return err == nil && slices.Compare(numbers, []int{2, 24, 4}) < 0
}
