// Package runners builds a transport's tests with its own toolchain, runs them under a budget, and
// reports what happened. It reports facts only: judging them is for the caller.
package runners

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/command"
	"github.com/confrun/confrun/runners/internal/dotnet"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/gotest"
	"github.com/confrun/confrun/runners/internal/js"
	"github.com/confrun/confrun/runners/internal/jvm"
	"github.com/confrun/confrun/runners/internal/nextest"
	"github.com/confrun/confrun/runners/internal/pytest"
	"github.com/confrun/confrun/runners/internal/results"
)

//go:generate go test -run TestToolchainTableIsCurrent -update

// toolchains lists every runner, in the order in which messages name them.
var toolchains = []driver.Toolchain{
	gotest.Toolchain,
	dotnet.Toolchain,
	jvm.Gradle,
	jvm.Maven,
	nextest.Toolchain,
	pytest.Toolchain,
	js.Jest,
	js.Vitest,
	js.Mocha,
	js.Node,
	command.Toolchain,
}

type (
	// Suite is a transport's tests in one tree.
	Suite = driver.Suite
	// Daemon is a tool's warm process, which the suites of one run share.
	Daemon = driver.Daemon
	// LastBuilds lets the suites of one run share a `build` command.
	LastBuilds = driver.LastBuilds
	// Built is a suite that is ready to run. Run may be called from several goroutines at once.
	Built = driver.Built
	// Request is one attempt to make.
	Request = driver.Request
	// Report is what one attempt showed.
	Report = driver.Report
	// Match is one of a request's Sought patterns, found in what a test said.
	Match = driver.Match
	// Test is one reported test.
	Test = driver.Test
	// Status is how a test ended. The zero value is Open.
	Status = driver.Status
)

// The ways in which a test ends.
const (
	Open    = driver.Open // it never finished by itself: cut off, or stopped by a time limit
	Passed  = driver.Passed
	Failed  = driver.Failed
	Skipped = driver.Skipped
)

// toolchainOf gives the zero Toolchain for a runner that does not exist.
func toolchainOf(transport *plan.Transport) driver.Toolchain {
	for _, known := range toolchains {
		if known.Name == transport.Runner {
			return known
		}
	}
	return driver.Toolchain{}
}

// Check refuses a transport's args where they would defeat the verdict. It starts nothing.
func Check(transport *plan.Transport) error {
	if check := toolchainOf(transport).Check; check != nil {
		return check(transport)
	}
	return nil
}

// Filter gives the arguments with which the unit's runner selects its tests.
func Filter(unit plan.Unit) []string {
	if filter := toolchainOf(unit.Transport).Filter; filter != nil {
		return filter(unit)
	}
	return nil
}

// Build builds the suite once for all its units, with the tool's output going to log. Its error
// holds the first real complaint of the tool.
func Build(ctx context.Context, s Suite, log *os.File) (Built, error) {
	build := toolchainOf(s.Transport).Build
	if build == nil {
		return nil, fmt.Errorf("there is no runner named %q", s.Transport.Runner)
	}
	if err := Check(s.Transport); err != nil {
		return nil, err
	}
	return build(ctx, s, log)
}

// Version names the language and the version of it that the suite's tests would run on. It gives "" where the runner cannot tell.
func Version(ctx context.Context, s Suite) (string, error) {
	if version := toolchainOf(s.Transport).Version; version != nil {
		return version(ctx, s)
	}
	return "", nil
}

// Inputs tells what a suite is built from, for `sources: auto`.
type Inputs = driver.Inputs

// ErrInputsUnknown says that the sources are in a state in which the toolchain cannot tell, so every file counts.
var ErrInputsUnknown = driver.ErrInputsUnknown

// InputsOf gives the Inputs of the transport's runner. Its Find is nil if the runner cannot tell.
func InputsOf(transport *plan.Transport) Inputs { return toolchainOf(transport).Inputs }

// ReadReport lists the tests in one JUnit, TRX or `go test -json` file, or in a folder of them.
func ReadReport(path string) ([]Test, error) { return results.List(path) }

// CopyOutput writes, as plain text, the part of an attempt's log that came from the tests that match
// one of the patterns. Where the transport's runner does not tell whose each line is, it writes the whole log.
func CopyOutput(dst io.Writer, log io.Reader, transport *plan.Transport, patterns []plan.Pattern) error {
	if copyOutput := toolchainOf(transport).CopyOutput; copyOutput != nil {
		return copyOutput(dst, log, patterns)
	}
	return logs.Copy(dst, log)
}
