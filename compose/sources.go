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
	var paths []string
	if stack.NeedsDocker() {
		paths = model.Files(context.Background(), sourceOf(root, stack))
	}
	var names []string
	for _, path := range ownPaths(root, stack, append(paths, commandFiles(root, stack)...)) {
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
	if dir := under(root, stack.Dir); len(stack.Process) > 0 && dir != root {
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
		path := under(under(root, stack.Dir), word)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && (slices.Contains(settingsAndScripts, filepath.Ext(word)) || isScript(path)) {
			paths = append(paths, path)
		} else if code, _ := fs.Glob(os.DirFS(path), "*.go"); len(code) > 0 && strings.HasPrefix(word, "./") && path != root {
			paths = append(paths, path)
		}
	}
	return paths
}

// isScript tells a script from a program that a build wrote, which is no source.
func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	_, _ = file.Read(start[:])
	return string(start[:]) == "#!"
}

// ownPaths drops the machine's own files, such as a mounted /etc/localtime: those that lie neither
// in root's repository nor beside a compose file.
func ownPaths(root string, stack *plan.Stack, paths []string) []string {
	homes := []string{root}
	if top, found := files.FindAbove(root, ".git"); found {
		homes = append(homes, top)
	}
	for _, file := range stack.Compose {
		homes = append(homes, filepath.Dir(under(root, file)))
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return !slices.ContainsFunc(homes, func(home string) bool {
			return strings.HasPrefix(path+string(filepath.Separator), home+string(filepath.Separator))
		})
	})
}
