// Package driverkit holds what the toolchains share: checking args, running a build, and running tests under a budget.
package driverkit

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

// Built is a suite that is ready to run.
type Built struct {
	driver.Suite
	Try         func(context.Context, Attempt) (driver.Report, error)
	Untaken     FindUntaken    // may be nil
	Measured    ReadCoverage   // nil where the tool measures no coverage
	Boilerplate *regexp.Regexp // the lines that the tool prints whatever went wrong
}

// Attempt is one request to one suite.
type Attempt struct {
	driver.Suite
	driver.Request
}

// Run runs the tests' process, with env on top of the request's, and reports how it ended.
func (a Attempt) Run(ctx context.Context, argv []string, env ...string) (driver.Report, error) {
	result, err := proc.Run(ctx, a.Spec(argv, env...))
	return a.Ending(result), err
}

// Spec describes a process that runs in the transport's folder, under the unit's budget.
func (a Attempt) Spec(argv []string, env ...string) proc.Spec {
	return proc.Spec{
		Argv: argv, Dir: Dir(a.Suite), Env: slices.Concat(a.Env, env),
		Output: a.Log, Budget: a.Unit.Budget, LogLimit: a.LogLimit, Registry: a.Processes,
	}
}

// Ending starts a report from the way in which the tests' process ended.
func (a Attempt) Ending(result proc.Result) driver.Report {
	report := driver.Report{ExitCode: result.ExitCode, Duration: result.Duration}
	if result.TimedOut {
		report.TimedOut = fmt.Sprintf("the tests were stopped at their budget of %v", a.Unit.Budget)
	}
	if result.Flooded {
		report.LogLimit = fmt.Sprintf("the output passed the log-limit of %d bytes", a.LogLimit)
	}
	switch {
	case result.DiskFull:
		report.Crashed = "the disk that holds the log is full, so results may be missing: free some space"
	case result.Cancelled:
		report.Crashed = "the tests were cancelled"
	case result.Signal != "" && !result.Stopped():
		report.Crashed = "the test process was ended by " + result.Signal
	}
	return report
}

// Stopped reports whether the attempt is already known not to have run to its end.
func Stopped(report driver.Report) bool {
	return cmp.Or(report.TimedOut, report.LogLimit, report.Crashed) != ""
}

// Add adds one more part of an attempt to its report. The first reason of each kind stands.
func Add(report *driver.Report, part driver.Report) {
	report.TimedOut = cmp.Or(report.TimedOut, part.TimedOut)
	report.LogLimit = cmp.Or(report.LogLimit, part.LogLimit)
	report.Crashed = cmp.Or(report.Crashed, part.Crashed)
	report.ExitCode = cmp.Or(report.ExitCode, part.ExitCode)
	report.Output = cmp.Or(report.Output, part.Output)
	report.Duration += part.Duration
	report.Tests = append(report.Tests, part.Tests...)
	report.Matches = append(report.Matches, part.Matches...)
}

// NoTests is the error for a tool that gave up before any test. Without a reason it quotes the log's last lines.
func (a Attempt) NoTests(program string, exitCode int, reason string) error {
	return fmt.Errorf("%s exited %d before any test: %s", program, exitCode, cmp.Or(reason, logs.Tail(a.Log.Name(), 5)))
}

// SearchPath gives NAME=value for the attempt's list of folders with dir at its front.
func (a Attempt) SearchPath(name, dir string) string {
	list := proc.Getenv(a.Env, name)
	return name + "=" + strings.Join(append([]string{dir}, filepath.SplitList(list)...), string(filepath.ListSeparator))
}

// Run completes the report that Try gives. It makes each test's file relative to the root, drops the matches
// of tests that simply passed, and takes Output from the log if there is none yet.
func (b Built) Run(ctx context.Context, request driver.Request) (driver.Report, error) {
	a := Attempt{b.Suite, request}
	report, err := a.Measure(func() (driver.Report, error) { return b.Try(ctx, a) }, b.Measured)
	if err != nil {
		return driver.Report{}, err
	}
	located, inDoubt := map[string]string{"": ""}, map[string]bool{}
	for i, test := range report.Tests {
		if _, known := located[test.File]; !known {
			located[test.File] = a.locate(test.File)
		}
		report.Tests[i].File = located[test.File]
		// A parent that failed only with its child is reported as passed, and what it said still counts.
		inDoubt[test.Name] = inDoubt[test.Name] || test.Status == driver.Failed || test.Status == driver.Skipped || test.Retried || test.Parent
	}
	report.Matches = slices.DeleteFunc(seek.Distinct(report.Matches), func(match driver.Match) bool { return !inDoubt[match.Test] })
	report.Output = cmp.Or(report.Output, LastLines(a.Log.Name(), b.Boilerplate))
	return AddUntaken(ctx, a, report, b.Untaken), nil
}

// LastLines gives the end of a log, without the lines that the tool prints whatever went wrong.
func LastLines(path string, boilerplate *regexp.Regexp) string {
	const searched, kept, width = 400, 15, 300
	lines := slices.DeleteFunc(strings.Split(logs.Tail(path, searched), "\n"), boilerplate.MatchString)
	lines = lines[max(len(lines)-kept, 0):]
	for i, line := range lines {
		lines[i] = logs.Clean(line, width)
	}
	return strings.Join(lines, "\n")
}

// locate makes a file that a report names relative to the suite's root, if it is found there.
func (a Attempt) locate(file string) string {
	dir := Dir(a.Suite)
	candidates := []string{filepath.Join(dir, file), filepath.Join(a.Root, file)}
	if filepath.IsAbs(file) {
		candidates = []string{file}
	} else if slices.Contains([]string{".java", ".kt", ".groovy", ".scala"}, filepath.Ext(file)) {
		// A JVM trace gives only the package's folders.
		own, _ := filepath.Glob(filepath.Join(dir, "src/*/*", file))
		modules, _ := filepath.Glob(filepath.Join(dir, "*/src/*/*", file))
		candidates = slices.Concat(own, modules, candidates)
	}
	root, _ := filepath.EvalSymlinks(a.Root)
	for _, candidate := range candidates {
		resolved, _ := filepath.EvalSymlinks(candidate) // empty for a file that is not there, which lies in no folder
		if relative, inside := files.Within(root, resolved); inside {
			return relative
		}
	}
	return file
}

// Dir is the transport's folder.
func Dir(s driver.Suite) string {
	if filepath.IsAbs(s.Transport.Dir) {
		return s.Transport.Dir
	}
	return filepath.Join(s.Root, filepath.FromSlash(s.Transport.Dir))
}
