package driverkit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
)

// Reads is a file to which the tests' processes add the path of each file that they read, with a NUL after it.
// They add that of each file that they write too, with a plus sign before it.
type Reads string

// StartReads makes the attempt's empty list.
func (a Attempt) StartReads() (Reads, error) {
	path, err := filepath.Abs(filepath.Join(a.Results, "reads"))
	if err != nil {
		return "", err
	}
	return Reads(path), os.WriteFile(path, nil, 0o644)
}

// Take gives the paths that were read in order, without repeats, and removes the list. It leaves out the tests' scratch
// files, which they wrote and which are gone again.
func (r Reads) Take() ([]string, error) {
	defer os.Remove(string(r))
	list, err := os.ReadFile(string(r))
	paths := strings.FieldsFunc(string(list), func(letter rune) bool { return letter == 0 })
	slices.Sort(paths)
	paths = slices.Compact(paths)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, written := slices.BinarySearch(paths, "+"+path)
		return path[0] == '+' || written && isGone(path)
	}), err
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// Vanished gives a Report's OtherCode if some of the code that the tests loaded is gone from the tree. Someone added it
// and removed it again, so that no look at the tree before or after the attempt would find it.
func (t Tree) Vanished(ctx context.Context, code []string) string {
	for _, path := range code {
		// One that went with its whole folder is taken for a test's copy of a fixture.
		if path = files.Real(path); t.InGit && t.Holds(path) && isGone(path) && !isGone(filepath.Dir(path)) && !git.Ignores(ctx, path) {
			return fmt.Sprintf("the tests loaded %s, which is no longer there: if they make it themselves, have git ignore it", t.Name(path))
		}
	}
	return ""
}
