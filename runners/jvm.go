package runners

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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

var jvmCompilerError = regexp.MustCompile(`: error: `)

// jvmCompile gives a folder with the files and the classes compiled from them. It is kept for as long as
// the files, the flags and version stay the same.
func jvmCompile(ctx context.Context, suite Suite, log *os.File, jdk, version string, flags []string, files map[string]string) (string, error) {
	key := sha256.Sum256(fmt.Append(nil, version, flags, files))
	folder := filepath.Join(suite.Cache, fmt.Sprintf("classes-%x", key[:8]))
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	draft, err := os.MkdirTemp(suite.Cache, "draft")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	javac := append([]string{filepath.Join(jdk, "bin", "javac"), "-proc:none", "-d", draft}, flags...)
	for name, content := range files {
		path := filepath.Join(draft, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return "", err
		}
		if filepath.Ext(name) == ".java" {
			javac = append(javac, path)
		}
	}
	if err := reportedBuild(ctx, suite, log, javac, nil, jvmCompilerError); err != nil {
		return "", err
	}
	// The rename fails where another run has just put the same in place.
	_ = os.Rename(draft, folder)
	_, err = os.Stat(folder)
	return folder, err
}

// jvmBoilerplate matches the lines that start in one of the given ways, and those that any JVM pads a log with.
func jvmBoilerplate(starts ...string) *regexp.Regexp {
	starts = append(starts, `Picked up \w+_OPTIONS`, `SLF4J`, `\.\.\. \d+ (?:more|trimmed)`,
		`at (?:\S*/)?(?:java|jdk|sun|worker|org\.(?:junit|testng|gradle|codehaus|apache\.maven))\.`)
	return regexp.MustCompile(`^\s*(?:` + strings.Join(starts, "|") + `)`)
}
