// Package runners builds a transport's tests with its own toolchain, runs them under a budget, and
// reports what happened. It reports facts only: judging them is for the caller.
package runners

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

const (
	maxTests   = 100_000 // in one attempt
	maxMessage = 1024    // bytes of a Test's Message
)

// Suite is a transport's tests in one tree.
type Suite struct {
	Transport *plan.Transport
	Root      string // absolute: the config's folder, or a copy of it
	Scratch   string // an empty folder that lives as long as the build is used
	Cache     string // a folder of the transport's that outlives the run; other runs may use it at once
	Processes string // the folder in which started processes are noted, for a later clean-up
}

// Request is one attempt to make.
type Request struct {
	Unit     plan.Unit
	Env      []string // NAME=value, on top of confrun's own environment
	Log      *os.File // opened for appending; receives all output
	LogLimit int64
	Results  string // an empty folder of this attempt's own

	// Sought are looked for in all that each failing or retried test said, however long that is.
	Sought []*regexp.Regexp
	// Secrets are left out of a Test's Gist, since they differ between machines. It may be nil.
	Secrets *logs.Redactor
}

// Built is a suite that is ready to run. Run may be called from several goroutines at once.
type Built interface {
	// Run runs the unit's tests under its budget, and leaves no process behind. Cancelling ctx stops
	// them. An error means that the tests could not be started.
	Run(ctx context.Context, request Request) (Report, error)
}

// Report is what one attempt showed. TimedOut, LogLimit and Crashed each hold a sentence for the
// user, or nothing; several may be set.
type Report struct {
	TimedOut string // the budget, the framework's alarm or its hang detector stopped something
	LogLimit string // output passed the limit
	Crashed  string // a signal ended the process, a test never finished, or results are missing or damaged

	// ExitCode is the process's, except that a tool's own code for "no test matched" is given as 0.
	ExitCode  int
	Duration  time.Duration
	OpenKnown bool // every test that was running at the end is in Tests, as Open
	Tests     []Test

	Matches []Match // at most one for each test and pattern
	// Output is the bounded part of the log that explains a bad ending, where the runner knows a better
	// one than the log's last lines.
	Output string
}

// Match is one of a request's Sought patterns, found in what a test said.
type Match struct {
	Test    string
	Pattern *regexp.Regexp
	Said    string // the message that matched, as bounded plain text that includes the match
}

// Status is how a test ended. The zero value is Open.
type Status int

// The ways in which a test ends.
const (
	Open Status = iota // it never finished by itself: cut off, or stopped by a time limit
	Passed
	Failed
	Skipped
)

// Test is one reported test.
type Test struct {
	Name   string
	Status Status
	// Parent marks a test that has tests beneath it. A parent is Failed only if it failed by itself,
	// and Open only if none of its children is.
	Parent   bool
	Retried  bool // Passed, but only on the framework's own retry
	Overran  bool // Open, though its framework lists it as a failure for passing a time limit
	Duration time.Duration

	// File, Line and Message give the first real error, or the reason for a skip, as bounded plain
	// text. Where the toolchain does not mark errors, Message is the start and the end of all that the
	// test said, and the place is where it last spoke. File is relative to Suite.Root where it can be found there.
	File    string
	Line    int
	Message string
	// Gist sums up all that a failing or retried test said, for comparing failures. It is empty where
	// the toolchain reports the error apart from the rest.
	Gist string
}

// toolchain is what each runner provides.
type toolchain interface {
	// filter gives the arguments that select the patterns' tests, exactly as a run passes them.
	filter(transport *plan.Transport, patterns []plan.Pattern) []string
	build(ctx context.Context, suite Suite, log *os.File) (Built, error)
}

var toolchains = map[string]toolchain{
	"go": goToolchain{}, "dotnet": dotnetTool{}, "gradle": gradleToolchain{}, "maven": mavenToolchain{},
	"nextest": nextestToolchain{}, "pytest": pytestToolchain{}, "command": commandTool{},
}

// Build builds the suite once for all its units, with the tool's output going to log. Its error
// holds the first real complaint of the tool.
func Build(ctx context.Context, suite Suite, log *os.File) (Built, error) {
	tool, known := toolchains[suite.Transport.Runner]
	if !known {
		return nil, fmt.Errorf("there is no runner named %q", suite.Transport.Runner)
	}
	return tool.build(ctx, suite, log)
}

// Filter gives the arguments with which the unit's runner selects its tests.
func Filter(unit plan.Unit) []string {
	tool, known := toolchains[unit.Transport.Runner]
	if !known {
		return nil
	}
	return tool.filter(unit.Transport, unit.Patterns())
}

// Check refuses a transport's args where they would defeat the verdict. It starts nothing.
func Check(transport *plan.Transport) error {
	if tool, checks := toolchains[transport.Runner].(interface{ check(*plan.Transport) error }); checks {
		return tool.check(transport)
	}
	return nil
}

// GuessTests gives nothing.
//
// Deprecated: a hint names only tests that were reported, which Report.Tests holds.
func GuessTests(context.Context, Built, plan.Pattern, []Test) []string { return nil }

// reportOf starts a report from the way in which the test process ended.
func reportOf(result proc.Result, request Request) Report {
	report := Report{ExitCode: result.ExitCode, Duration: result.Duration}
	if result.TimedOut {
		report.TimedOut = fmt.Sprintf("the tests were stopped at their budget of %v", request.Unit.Budget)
	}
	if result.Flooded {
		report.LogLimit = fmt.Sprintf("the output passed the log-limit of %d bytes", request.LogLimit)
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
