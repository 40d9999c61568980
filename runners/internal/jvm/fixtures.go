package jvm

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/junittrx"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

// addFixtures adds what the agent saw of results that are not a test's own verdict, and of skips that the tools lose.
func addFixtures(a driverkit.Attempt, report *driver.Report) {
	folder := agentNotes(a) + ".fixtures"
	notes, _ := os.ReadDir(folder) // absent if there is nothing to tell
	var seen []driver.Test
	for _, note := range notes {
		path := filepath.Join(folder, note.Name())
		test, err := readFixtureNote(path)
		found, unsought := seek.InFile(path, test.Name, a.Sought)
		if err = cmp.Or(err, unsought); err != nil {
			report.Crashed = cmp.Or(report.Crashed, "a note of confrun's Java agent cannot be used: "+err.Error())
			return
		}
		if test.Name == junittrx.CleanUp && report.ExitCode == 0 && isOfRetried(test, report.Tests) {
			continue
		}
		seen, report.Matches = append(seen, test), append(report.Matches, found...)
	}
	slices.SortFunc(seen, func(a, b driver.Test) int { return strings.Compare(a.Name+a.Message, b.Name+b.Message) })
	for _, test := range slices.Compact(seen) {
		at := slices.IndexFunc(report.Tests, func(reported driver.Test) bool { return standsFor(reported, test) })
		if at < 0 {
			report.Tests = append(report.Tests, test)
		} else if report.Tests[at].Message == "" {
			report.Tests[at] = test
		}
	}
}

// isOfRetried reports whether a clean-up failed after a test that then passed on a retry.
func isOfRetried(cleanUp driver.Test, tests []driver.Test) bool {
	return slices.ContainsFunc(tests, func(test driver.Test) bool {
		class, method := classAndMethod(test)
		return test.Retried && strings.HasPrefix(cleanUp.Message, class+"."+method+": ")
	})
}

// standsFor reports whether the tool has reported the class or the method that a note is about.
func standsFor(reported, noted driver.Test) bool {
	if reported.Status != noted.Status || reported.Parent != noted.Parent || noted.Name == junittrx.CleanUp {
		return false
	}
	signature, named := strings.CutPrefix(reported.Name, noted.Name)
	return named && (signature == "" || strings.HasPrefix(signature, "(") && strings.HasSuffix(signature, ")"))
}

func readFixtureNote(path string) (driver.Test, error) {
	const enoughOfATrace = 16 << 10
	text, err := files.Head(path, enoughOfATrace)
	if err != nil {
		return driver.Test{}, err
	}
	heading, trace, _ := strings.Cut(string(text), "\n")
	kind, name, _ := strings.Cut(heading, "\t")
	read := junittrx.ReadTrace(trace)
	test := driver.Test{Name: logs.Clean(name, driver.MaxMessage), Status: driver.Failed, Parent: true, File: read.File, Line: read.Line, Message: read.Message}
	switch kind {
	case "class":
	case "clean-up":
		return junittrx.FailureOf(junittrx.CleanUp, test), nil
	case "suite":
		return junittrx.FailureOf(junittrx.SharedFixture, test), nil
	case "skipped", "skipped-class":
		test.Status, test.Parent = driver.Skipped, kind == "skipped-class"
	default:
		return driver.Test{}, fmt.Errorf("it starts with %q", logs.Clean(heading, 100))
	}
	return test, nil
}
