package runners

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	//go:embed plugins/ConfrunAgent.java
	jvmAgentSource string
	//go:embed plugins/ConfrunLimits.java
	jvmLimitsSource string
)

// jvmAgent is the jar that sees, from inside the test JVM, each time limit that a framework enforces.
type jvmAgent struct{ jar string }

func jvmBuildAgent(ctx context.Context, suite Suite, log *os.File, jdk string) (jvmAgent, error) {
	// The tests may run on an older Java than the one that compiles this.
	classes, err := jvmCompile(ctx, suite, log, jdk, "", []string{"-source", "8", "-target", "8", "-Xlint:-options"}, map[string]string{
		"META-INF/MANIFEST.MF": "Premain-Class: ConfrunAgent\n", "ConfrunAgent.java": jvmAgentSource, "ConfrunLimits.java": jvmLimitsSource,
	})
	if err != nil {
		return jvmAgent{}, fmt.Errorf("confrun's Java agent needs a full JDK: %w", err)
	}
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	if err := cmp.Or(archive.AddFS(os.DirFS(classes)), archive.Close()); err != nil {
		return jvmAgent{}, err
	}
	agent := jvmAgent{filepath.Join(suite.Scratch, "confrun-agent.jar")}
	return agent, os.WriteFile(agent.jar, content.Bytes(), 0o644)
}

func (jvmAgent) notes(request Request) string { return filepath.Join(request.Results, "limits") }

// option gives the JVM option that starts the agent for one attempt.
func (a jvmAgent) option(request Request) string {
	return "-javaagent:" + a.jar + "=" + a.notes(request)
}

// read adds the limits that fired to the report, whatever the framework made of them.
func (a jvmAgent) read(request Request, report *Report) {
	notes, err := os.ReadFile(a.notes(request))
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	for note := range strings.Lines(string(notes)) {
		for _, test := range jvmStopped(report.Tests, strings.Split(strings.TrimSpace(note), "\t")) {
			test.Status, test.Overran, test.Retried = Open, true, false
			report.TimedOut = cmp.Or(report.TimedOut, test.Name+" was stopped by its framework's time limit")
		}
	}
	report.Matches = reportedMatches(report.Tests, report.Matches)
	if report.TimedOut == "" {
		report.TimedOut = "the framework's time limit stopped a method that is no reported test, such as one for set-up or clean-up"
		report.OpenKnown = false
	}
}

// jvmStopped finds the results that belong to the methods that a limit stopped. Of a method's rows it
// takes those that did not pass, if there are any.
func jvmStopped(tests []Test, methods []string) []*Test {
	var exact, inherited []*Test // a stack names the class that declares a method, and a report the one that runs it
	for i := range tests {
		name := tests[i].Name
		if row := strings.IndexAny(name, "(["); row >= 0 {
			name = name[:row]
		}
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
	passed := func(test *Test) bool { return test.Status == Passed && !test.Retried }
	if unpassed := slices.DeleteFunc(slices.Clone(exact), passed); len(unpassed) > 0 {
		return unpassed
	}
	return exact
}
