// Package jvm runs tests with Gradle or Maven, under an agent that sees the frameworks' time limits and fixtures.
package jvm

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// plugins are the sources of the agent and of the Maven extension, which are compiled with the project's own JDK.
//
//go:embed agent extension
var plugins embed.FS

// findProgram gives the project's wrapper, in the transport's folder or above it in the repository, or else program.
func findProgram(s driver.Suite, wrapper, program string) string {
	top, _ := files.FindAbove(driverkit.Dir(s), ".git")
	if dir, found := files.FindAbove(driverkit.Dir(s), wrapper); found && strings.HasPrefix(dir, top) {
		return filepath.Join(dir, wrapper)
	}
	return program
}

// methodNames cuts the patterns short of any parameter row: no JVM framework selects less than a method.
func methodNames(patterns []plan.Pattern) []string {
	return driverkit.Texts(patterns, func(text string) string { return text[:strings.IndexAny(text+"(", rowMarks)] })
}

const rowMarks = "([{/"

// wholeMethods leaves out the patterns that name a row, since to skip its method would lose the other rows.
func wholeMethods(patterns []plan.Pattern) []string {
	return slices.DeleteFunc(driverkit.Names(patterns), func(text string) bool { return strings.ContainsAny(text, rowMarks) })
}

// compile gives a folder with one of the plugins and its classes. It is kept for as long as the sources,
// the flags and version stay the same.
func compile(ctx context.Context, b driverkit.Builder, plugin, jdk, version string, flags ...string) (string, error) {
	sources, _ := fs.Sub(plugins, plugin)
	archive, err := jar(sources)
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Append(archive, version, flags))
	folder := filepath.Join(cmp.Or(b.Cache, b.Scratch), fmt.Sprintf("classes-%x", key[:8]))
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	draft := folder + "-" + rand.Text()
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, sources); err != nil {
		return "", err
	}
	javac := append([]string{filepath.Join(jdk, "bin", "javac"), "-proc:none", "-d", draft}, flags...)
	names, _ := fs.Glob(sources, "*.java")
	for _, name := range names {
		javac = append(javac, filepath.Join(draft, name))
	}
	b.Complaint = driverkit.FirstLine(`: error: `)
	if _, err := b.Run(ctx, javac...); err != nil {
		return "", err
	}
	_ = os.Rename(draft, folder) // fails if another run has just put the same in place
	_, err = os.Stat(folder)
	return folder, err
}

func jar(content fs.FS) ([]byte, error) {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	err := cmp.Or(archive.AddFS(content), archive.Close())
	return buffer.Bytes(), err
}

// boilerplate matches the lines that start in one of the given ways, and those that any JVM pads a log with.
func boilerplate(starts ...string) *regexp.Regexp {
	starts = append(starts, `Picked up \w+_OPTIONS`, `SLF4J`, `\.\.\. \d+ (?:more|trimmed)`,
		`at (?:\S*/)?(?:java|jdk|sun|worker|Confrun\w+|org\.(?:junit|testng|gradle|codehaus|apache\.maven))\.`)
	return regexp.MustCompile(`^\s*(?:` + strings.Join(starts, "|") + `)`)
}
