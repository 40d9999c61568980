package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Getenv gives a variable as a child would see it, with env as NAME=value on top of os.Environ.
func Getenv(env []string, name string) string {
	value := os.Getenv(name)
	for _, variable := range env {
		if own, sets := strings.CutPrefix(variable, name+"="); sets {
			value = own
		}
	}
	return value
}

// LookPath finds a program as a shell in dir would with those variables. exec.Command goes by this process's PATH.
func LookPath(program, dir string, env []string) (string, error) {
	path := Getenv(env, "PATH")
	if filepath.Base(program) != program {
		return program, nil
	}
	if path == os.Getenv("PATH") {
		return exec.LookPath(program)
	}
	for _, folder := range filepath.SplitList(path) {
		if !filepath.IsAbs(folder) {
			folder, _ = filepath.Abs(filepath.Join(dir, folder))
		}
		if found, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			return found, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}
