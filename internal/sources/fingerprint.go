package sources

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/plan"
)

// Fingerprint identifies a whole unit's sources: its tree, then its config and stack.
func Fingerprint(p *plan.Plan, unit plan.Unit, tree *Tree, stackHash string) string {
	transport := unit.Transport
	var expected, harnessErrors []string
	for _, e := range unit.Expected {
		expected = append(expected, fmt.Sprintf("%q %q %q %d %q", e.Behaviour, e.Control, e.Variant, e.Count, e.Pattern.Text))
	}
	for _, pattern := range p.HarnessErrors {
		harnessErrors = append(harnessErrors, pattern.String())
	}
	return tree.Hash + "-" + hashSettings(map[string]any{
		"runner": transport.Runner, "packages": transport.Packages, "args": transport.Args,
		"command": transport.Command, "build": transport.Build, "prepare": transport.Prepare,
		"framework": transport.Framework, "platform": transport.Platform,
		"env": unit.Configuration.Env, "expected": expected, "harness-errors": harnessErrors,
		"restarts-broker": unit.Class.RestartsBroker, "stack": stackHash,
	})
}

// TreeOf gives the hash of the tree in a fingerprint.
func TreeOf(fingerprint string) string {
	tree, _, _ := strings.Cut(fingerprint, "-")
	return tree
}

// HashStack identifies a stack's definition and files. Deadlines are no part of it.
func HashStack(ctx context.Context, p *plan.Plan, stack *plan.Stack, leaveOut func(path string) bool) (string, error) {
	if stack == nil {
		return "", nil
	}
	var files, probes, steps []string
	for _, name := range compose.SourceFiles(p.Root, stack) {
		hash, err := hashStackFile(ctx, p.Path(name), slices.Contains(stack.Compose, name), leaveOut)
		if err != nil {
			return "", err
		}
		if hash != "" {
			files = append(files, hash)
		}
	}
	for _, probe := range stack.Ready {
		probes = append(probes, fmt.Sprintf("%q %q %d %q %q %q %q", probe.Kind, probe.Service, probe.Port, probe.Address, probe.Path, probe.Line, probe.Command))
	}
	for _, step := range stack.AfterStart {
		steps = append(steps, fmt.Sprintf("%q %q %q", step.Restart, step.Run, step.Service))
	}
	return hashSettings(map[string]any{
		"name": stack.Name, "files": files, "services": stack.Services, "jobs": stack.Jobs, "profiles": stack.Profiles,
		"after-start": steps, "process": stack.Process, "build": stack.Build, "ready": probes,
		"requires.env": stack.Requires.Env, "requires.command": stack.Requires.Command,
		"env": stack.Env, "parallel": stack.Parallel, "fresh": stack.Fresh, "emulator": stack.Emulator,
	}), nil
}

// hashStackFile hashes a compose file, or a file or folder that one names. Of those, what git ignores
// belongs to one machine, as a .env of passwords does.
func hashStackFile(ctx context.Context, path string, isComposeFile bool, leaveOut func(string) bool) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !isComposeFile && exec.CommandContext(ctx, "git", "-C", filepath.Dir(path), "check-ignore", "-q", filepath.Base(path)).Run() == nil:
		return "", nil
	case info.IsDir():
		tree, err := ReadTree(ctx, path, leaveOut)
		if err != nil {
			return "", err
		}
		return tree.Hash, nil
	}
	hash, _, err := hashFile(path)
	return hash, err
}

// hashSettings leaves out what is unset, so that a key added by a later release makes no evidence stale.
func hashSettings(settings map[string]any) string {
	maps.DeleteFunc(settings, func(_ string, setting any) bool {
		value := reflect.ValueOf(setting)
		return value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
	})
	text, _ := json.Marshal(settings) //nolint:errchkjson // only strings, numbers and booleans
	sum := sha256.Sum256(text)
	return short(sum[:])
}
