package driverkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
)

// FindUntaken gives a Report's Untaken. The claims' folders are real paths that exist.
type FindUntaken func(ctx context.Context, a Attempt, claims []plan.Claim) ([]string, error)

// AddUntaken completes the report of a rest unit that answers for all of its tool's tests. Finding them has a budget of its own,
// as long as the unit's.
func AddUntaken(ctx context.Context, a Attempt, report driver.Report, find FindUntaken) driver.Report {
	if find == nil || !a.Unit.Accounts() || Stopped(report) {
		return report
	}
	var claims []plan.Claim
	for _, claim := range a.Unit.Rest.Claims {
		claim.Dir = files.Real(files.Resolve(a.Root, claim.Dir))
		if len(claim.Packages) == 0 && claim.Dir == a.RealDir() {
			return report // it takes what the tool would run by itself
		}
		if info, err := os.Stat(claim.Dir); err == nil && info.IsDir() {
			claims = append(claims, claim)
		}
	}
	untaken, err := find(ctx, a, claims)
	if err != nil {
		report.Crashed = logs.Clean("cannot tell whether every test belongs to a unit: "+err.Error(), driver.MaxMessage)
	}
	report.Untaken = slices.Compact(slices.Sorted(slices.Values(untaken)))
	return report
}

// RealDir is the transport's folder as the tools that run in it see it.
func (a Attempt) RealDir() string { return files.Real(Dir(a.Suite)) }

// RefusalError says that a command which was asked a question exited with a code other than 0.
type RefusalError struct {
	Program  string
	ExitCode int
	Reason   string // the end of its output
}

func (e *RefusalError) Error() string {
	return fmt.Sprintf("%s exited %d: %s", e.Program, e.ExitCode, e.Reason)
}

// Ask runs a command in dir as the tests are run, and gives its output, which stays out of the log.
func (a Attempt) Ask(ctx context.Context, dir string, argv []string, env ...string) (string, error) {
	output, err := os.CreateTemp(a.Results, "answer")
	if err != nil {
		return "", err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	spec := a.Spec(argv, env...)
	spec.Dir, spec.Output, spec.LogLimit = dir, output, maxBuildOutput
	result, err := proc.Run(ctx, spec)
	if err != nil {
		return "", err
	}
	program := filepath.Base(argv[0])
	answer, err := os.ReadFile(output.Name())
	switch {
	case result.TimedOut:
		err = fmt.Errorf("%s gave no answer within the budget of %v", program, a.Unit.Budget)
	case result.Stopped() || result.Signal != "":
		err = errors.New(program + " was stopped before it had answered")
	case result.ExitCode != 0:
		err = &RefusalError{program, result.ExitCode, cmp.Or(strings.TrimSpace(logs.Tail(output.Name(), 5)), "it printed no reason")}
	}
	return string(answer), err
}

// Refused reports whether the error is a RefusalError.
func Refused(err error) bool { return errors.As(err, new(*RefusalError)) }
