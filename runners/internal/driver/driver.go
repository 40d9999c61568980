// Package driver says what a toolchain implements and what it reports.
package driver

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// Limits on what one attempt reports.
const (
	MaxTests   = 100_000
	MaxMessage = 1024 // bytes of a Test's Message
)

// Overran follows a test's name in a Report's TimedOut.
const Overran = " was stopped by its framework's time limit"

// ErrTooManyTests marks results that pass MaxTests.
var ErrTooManyTests = fmt.Errorf("it takes the reports past the limit of %d tests; run only the unit's tests", MaxTests)

// Toolchain is what each runner provides.
type Toolchain struct {
	runnerinfo.Runner

	// Check refuses a transport's args where they would defeat the verdict. It may be nil.
	Check func(*plan.Transport) error
	// Filter gives the arguments that select the unit's tests, as a run passes them.
	Filter func(plan.Unit) []string
	// Build is called once Check has passed. The tool's output goes to log.
	Build func(ctx context.Context, s Suite, log *os.File) (Built, error)
	// Version names the language and its version, as "Python 3.11.7", for the tool that the Suite's ToolEnv leads to.
	// It uses only Transport, Root and ToolEnv, builds nothing, and is quick. It is nil where the runner cannot tell.
	Version func(ctx context.Context, s Suite) (string, error)
	// CopyOutput writes the part of a log that came from the patterns' tests. It is nil where a log does not tell.
	CopyOutput func(dst io.Writer, log io.Reader, patterns []plan.Pattern) error
	// Inputs serves `sources: auto`, where Runner.FindsInputs is set.
	Inputs Inputs
	// Coverage serves `--coverage`.
	Coverage Coverage
}

// Suite is a transport's tests in one tree.
type Suite struct {
	Transport *plan.Transport
	Root      string // absolute: the config's folder, or a copy of it
	Scratch   string // an empty folder that lives as long as the build is used
	Cache     string // a folder of the transport's that outlives the run; other runs may use it at once
	Processes string // the folder in which started processes are noted, for a later clean-up
	// Daemon is shared by all the suites of a run. With nil, each start of a tool is a cold one.
	Daemon *Daemon
	// LastBuilds is shared likewise.
	LastBuilds *LastBuilds
	// ToolEnv holds, as NAME=value, those of the tests' variables that need no running stack. Tools are found by it.
	ToolEnv []string
	// Coverage asks for each attempt to measure it, under the project's own settings but with no floor.
	Coverage bool
}

// Request is one attempt to make.
type Request struct {
	Unit     plan.Unit
	Env      []string // NAME=value, on top of confrun's own environment
	Log      *os.File // opened for appending; receives all output
	LogLimit int64
	Results  string // an empty folder of this attempt's own
	// Tree is the same for the same content of the unit's sources. What a runner remembers holds for as long as it does.
	Tree string

	// Sought are looked for in all that each failing, skipping or retried test said, however long that is.
	Sought []*regexp.Regexp
	// Secrets are left out of a Test's Gist, since they differ between machines. It may be nil.
	Secrets *logs.Redactor

	// Watched, unless it is empty, asks for Traces. It names a file that the caller keeps as long as the part of the journal that
	// it has dealt with. Where the plugin can, it waits for that between tests, so that the caller can tell them apart.
	Watched string
}

// Trace says where a test is defined and when it ran, as far as its toolchain tells.
type Trace struct {
	Name, Package string
	// From and To are the journal's lengths as it started and as it ended. To is 0 if it never started.
	From, To int64
	// File, an absolute path, and Line are where it is defined. Group is the class there that its own class inherits it from.
	File  string
	Line  int
	Group string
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

	// Opened are the files and folders that the tests were seen to read, as absolute paths. It is filled only
	// for a transport that lists its sources, and only where the toolchain tells.
	Opened []string

	// Untaken is what the tool would run by itself and none of the rest unit's Claims takes, each spelled as
	// an entry of `packages`.
	Untaken []string
	// FilteredOut names tests that exist and that the unit's filter left out, as far as the tool tells. It is needed only
	// where one of the unit's patterns matched nothing.
	FilteredOut []string
	// FilteredOutIn holds the same names by their Package, where the tool tells that.
	FilteredOutIn map[string][]string
	// OtherCode says, in a sentence, that the tests ran code which was not made from the files under Root.
	OtherCode string

	// Coverage is what was measured, in the form that the toolchain's Merge takes, and with no path of this checkout. It is
	// nil if nothing was. NoCoverage then says why, if the tests ran to their end in a suite that was to measure it.
	Coverage   []byte
	NoCoverage string

	// Remember, unless it is nil, keeps what would speed later attempts up. Call it only if the sources were the request's Tree throughout.
	Remember func()

	Traces  []Trace // only for a request that is Watched
	Matches []Match // at most one for each test and pattern
	// Output is the bounded part of the log that explains a bad ending.
	Output string
}

// Match is one of a request's Sought patterns, found in what a test said.
type Match struct {
	Test    string
	Pattern *regexp.Regexp
	Said    string // the lines that hold the match, as bounded plain text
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
	Name string
	// Package is a Go test's import path or a JavaScript test's file, which its name does not tell.
	Package string
	Status  Status
	// Parent marks a test that has tests beneath it. A parent is Failed only if it failed by itself,
	// and Open only if none of its children is.
	Parent bool
	// MayHaveFailed marks a parent that failed with a child and said something, where the tool does not tell a log from an error.
	MayHaveFailed bool
	Retried       bool // Passed, but only on the framework's own retry
	Overran       bool // Open, though its framework lists it as a failure for passing a time limit
	// Imposed marks a skip that was not the test's own choice: it failed as was expected of it, or was
	// passed over because something else had failed.
	Imposed  bool
	Duration time.Duration

	// File, Line and Message give the first real error, or the reason for a skip, as bounded plain
	// text. Where the toolchain does not mark errors, Message is the start and the end of all that the
	// test said, and the place is where it last spoke. File is relative to Suite.Root where it can be found there.
	File    string
	Line    int
	Message string
	// ByHand is the shell command, in the tool's own spelling, that runs just this test in the transport's dir. Only a test that
	// failed needs one.
	ByHand string
	// Gist sums up all that a failing or retried test said, for comparing failures. It is empty where
	// the toolchain reports the error apart from the rest.
	Gist string
}
