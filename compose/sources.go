package compose

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/compose/internal/model"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// A process's other arguments may name what it writes, which must not count as its sources.
var settingsAndScripts = []string{".sh", ".py", ".js", ".mjs", ".rb", ".go", ".conf", ".cfg", ".config", ".ini", ".properties", ".toml", ".yaml", ".yml"}

// SourceFiles names the files and folders that a stack is made from, sorted, relative to root and with
// forward slashes: compose files and what they include, build or mount as settings; a process's own
// dir; and the scripts, settings and packages that its commands name. It needs no Docker, and does not depend on the environment.
func SourceFiles(root string, stack *plan.Stack) []string {
	root, _ = filepath.Abs(root)
	source := model.SourceOf(root, stack)
	var paths []string
	if stack.NeedsDocker() {
		paths = model.Files(context.Background(), source)
	}
	var names []string
	for _, path := range source.OwnPaths(root, append(paths, commandFiles(root, stack)...)) {
		if name, err := filepath.Rel(root, path); err == nil {
			names = append(names, filepath.ToSlash(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// commandFiles lists a process's own dir, and the scripts, settings and Go packages that a stack's commands
// name on this machine.
func commandFiles(root string, stack *plan.Stack) (paths []string) {
	if dir := files.Resolve(root, stack.Dir); len(stack.Process) > 0 && dir != root {
		paths = append(paths, dir)
	}
	commands := [][]string{stack.Process, stack.Build, stack.Requires.Command}
	for _, probe := range stack.Ready {
		commands = append(commands, probe.Command)
	}
	for _, step := range stack.AfterStart {
		if step.Service == "" {
			commands = append(commands, step.Run)
		}
	}
	for _, word := range slices.Concat(commands...) {
		path := files.Resolve(files.Resolve(root, stack.Dir), word)
		if files.IsRegular(path) && (slices.Contains(settingsAndScripts, filepath.Ext(word)) || isScript(path)) {
			paths = append(paths, path)
		} else if code, _ := fs.Glob(os.DirFS(path), "*.go"); len(code) > 0 && strings.HasPrefix(word, "./") && path != root {
			paths = append(paths, path)
		}
	}
	return paths
}

// isScript tells a script from a program that a build wrote, which is no source.
func isScript(path string) bool {
	start, _ := files.Head(path, 2)
	return string(start) == "#!"
}

// FileSecrets gives the secrets in a stack's compose files, their .env and compose-env, and its probes' passwords. It needs no Docker.
func FileSecrets(ctx context.Context, root string, stack *plan.Stack) (secrets []string) {
	if secrets = probePasswords(stack); !stack.NeedsDocker() {
		return secrets
	}
	// Files that cannot be read started nothing that could have printed a secret.
	if m, err := model.Load(ctx, model.SourceOf(root, stack)); err == nil {
		secrets = append(secrets, m.GuessedSecrets()...)
		for _, name := range stack.Secrets {
			secrets = append(secrets, m.Values(name)...)
		}
	}
	return secrets
}
