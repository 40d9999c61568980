// Package git asks git about a working tree.
package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// setByHooks matches the variables with which git would take any folder for the top of the hook's repository.
var setByHooks = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX)=`)

// Output runs git in dir and gives what it printed, without the final newline. An error is git's own message.
func Output(ctx context.Context, dir string, args ...string) (string, error) {
	return OutputWith(ctx, dir, nil, args...)
}

// OutputWith is Output with more variables.
func OutputWith(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	out, err := run(ctx, dir, env, args)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Stored gives a file of a commit or of a stage, with the line endings of a checkout. It is nil if there is none.
func Stored(ctx context.Context, revision, path string) []byte {
	content, err := run(ctx, filepath.Dir(path), nil, []string{"cat-file", "--filters", revision + ":./" + filepath.Base(path)})
	if err != nil {
		return nil
	}
	return content
}

func run(ctx context.Context, dir string, env, args []string) ([]byte, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	command.Env = append(slices.DeleteFunc(os.Environ(), setByHooks.MatchString), env...)
	out, err := command.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return nil, errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return out, err
}

// Files gives the names that `git ls-files` lists with these arguments. Outside a repository there are none.
func Files(ctx context.Context, dir string, args ...string) []string {
	names, _ := Output(ctx, dir, append([]string{"ls-files", "-z"}, args...)...)
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 })
}

// Ignores reports whether git ignores the file or folder.
func Ignores(ctx context.Context, path string) bool {
	_, err := Output(ctx, filepath.Dir(path), "check-ignore", "-q", filepath.Base(path))
	return err == nil
}
