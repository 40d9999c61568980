package driverkit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Reads is a file to which the tests' processes add the path of each file that they read, with a NUL after it.
type Reads string

// StartReads makes the attempt's empty list.
func (a Attempt) StartReads() (Reads, error) {
	path, err := filepath.Abs(filepath.Join(a.Results, "reads"))
	if err != nil {
		return "", err
	}
	return Reads(path), os.WriteFile(path, nil, 0o644)
}

// Take gives the paths in order, without repeats, and removes the list.
func (r Reads) Take() ([]string, error) {
	defer os.Remove(string(r))
	list, err := os.ReadFile(string(r))
	paths := strings.FieldsFunc(string(list), func(letter rune) bool { return letter == 0 })
	slices.Sort(paths)
	return slices.Compact(paths), err
}
