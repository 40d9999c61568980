package runners

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
)

// jvmProgram gives the project's wrapper, in the transport's folder or above it, or else program.
func jvmProgram(suite Suite, wrapper, program string) string {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	for dir := reportedDir(suite); ; dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, wrapper); exists(path) {
			return path
		}
		if exists(filepath.Join(dir, ".git")) || dir == filepath.Dir(dir) {
			return program
		}
	}
}

// jvmNames cuts the patterns short of any parameter row: no JVM framework selects less than a method.
func jvmNames(patterns []plan.Pattern) []string {
	var names []string
	for _, pattern := range patterns {
		name := pattern.Text
		if row := strings.IndexAny(name, "([{/"); row >= 0 {
			name = name[:row]
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
