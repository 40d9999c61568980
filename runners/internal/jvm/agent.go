package jvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// agentJar is also named in its own manifest, which puts it on the boot class path for loaders that pass over the application's.
func agentJar(s driver.Suite) string { return filepath.Join(s.Scratch, "confrun-agent.jar") }

func agentNotes(a driverkit.Attempt) string { return filepath.Join(a.Results, "limits") }

// buildAgent builds what sees, from inside the test JVM, each time limit that a framework enforces.
func buildAgent(ctx context.Context, b driverkit.Builder, jdk string) error {
	// The tests may run on an older Java than the one that compiles this.
	classes, err := compile(ctx, b, "agent", jdk, "", "-source", "8", "-target", "8", "-Xlint:-options")
	if err != nil {
		return fmt.Errorf("confrun's Java agent needs a full JDK: %w", err)
	}
	archive, err := jar(os.DirFS(classes))
	return cmp.Or(err, os.WriteFile(agentJar(b.Suite), archive, 0o644))
}

// agentOption gives the JVM option that starts the agent for one attempt.
func agentOption(a driverkit.Attempt) string {
	return "-javaagent:" + agentJar(a.Suite) + "=" + agentNotes(a)
}

// addLimits adds the limits that fired to the report, whatever the framework made of them.
func addLimits(a driverkit.Attempt, report *driver.Report) {
	notes, err := os.ReadFile(agentNotes(a))
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	for note := range strings.Lines(string(notes)) {
		for _, test := range stoppedTests(report.Tests, strings.Split(strings.TrimSpace(note), "\t")) {
			test.Status, test.Overran, test.Retried = driver.Open, true, false
			report.TimedOut = cmp.Or(report.TimedOut, test.Name+driver.Overran)
		}
	}
	if report.TimedOut == "" {
		report.TimedOut = "the framework's time limit stopped a method that is no reported test, such as one for set-up or clean-up"
		report.OpenKnown = false
	}
}

// stoppedTests finds the results that belong to the methods that a limit stopped. Of a method's rows it
// takes those that did not pass, if there are any.
func stoppedTests(tests []driver.Test, methods []string) []*driver.Test {
	var exact, inherited []*driver.Test // a stack names the class that declares a method, and a report the one that runs it
	for i := range tests {
		name := tests[i].Name[:strings.IndexAny(tests[i].Name+"(", "([")] // without its row
		switch method := name[max(strings.LastIndexByte(name, '.'), 0):]; {
		case slices.Contains(methods, name):
			exact = append(exact, &tests[i])
		case slices.ContainsFunc(methods, func(frame string) bool { return strings.HasSuffix(frame, method) }):
			inherited = append(inherited, &tests[i])
		}
	}
	if len(exact) == 0 {
		exact = inherited
	}
	passed := func(test *driver.Test) bool { return test.Status == driver.Passed && !test.Retried }
	if unpassed := slices.DeleteFunc(slices.Clone(exact), passed); len(unpassed) > 0 {
		return unpassed
	}
	return exact
}
