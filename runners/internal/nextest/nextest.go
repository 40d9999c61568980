// Package nextest runs Rust tests with cargo-nextest, each through a wrapper that keeps its output and its status.
package nextest

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// Toolchain is the nextest runner.
var Toolchain = driver.Toolchain{
	Runner:  runnerinfo.Runner{Name: "nextest", NamesHoldPackage: true, Keys: []string{"packages", "args"}, Compiles: true, FindsInputs: true},
	Check:   check,
	Filter:  func(unit plan.Unit) []string { return filter(driverkit.Select(unit)) },
	Build:   build,
	Version: version,
	Inputs:  driver.Inputs{Find: findInputs, Outline: outline},
}

//go:embed confrun-nextest-wrapper
var wrapper []byte

const wrapperName = "confrun-nextest-wrapper"

func filter(s driverkit.Selection) []string {
	take := cmp.Or(strings.Join(filtersets(s.Take), " | "), "all()")
	if !s.Rest {
		return []string{"--ignore-default-filter", "-E", take}
	}
	return []string{"-E", "(" + take + ") - (" + cmp.Or(strings.Join(driverkit.Fitting(filtersets(s.Skip)), " | "), "none()") + ")"}
}

// filtersets takes a name as <binary id>.<path of the test>, as nextest's JUnit report gives it.
func filtersets(patterns []plan.Pattern) []string {
	expression := func(text, beneath string) string {
		return "/^" + strings.ReplaceAll(driverkit.Regexp(text, `[^.]*`)+beneath, "/", `\/`) + "$/"
	}
	sets := make([]string, len(patterns))
	for i, pattern := range patterns {
		beneath := `((::|[./(\[{]).*)?`
		if segments := pattern.Segments(); strings.Contains(segments[len(segments)-1], "*") {
			beneath = `([./(\[{].*)?`
		}
		if binary, test, both := strings.Cut(pattern.Text, "."); both {
			sets[i] = "(binary_id(" + expression(binary, "") + ") & test(" + expression(test, beneath) + "))"
		} else {
			sets[i] = "binary_id(" + expression(binary, beneath) + ")"
		}
	}
	return sets
}

func (b *built) try(ctx context.Context, a driverkit.Attempt) (driver.Report, error) {
	a.Env = slices.Concat(a.Env, b.targetEnv)
	report, err := b.runNextest(ctx, a)
	if err == nil && driverkit.Select(a.Unit).All() && !driverkit.Stopped(report) {
		err = b.addDocTests(ctx, a, &report)
	}
	report.OtherCode = b.shared.replaced()
	return report, err
}

func (b *built) runNextest(ctx context.Context, a driverkit.Attempt) (driver.Report, error) {
	s := driverkit.Select(a.Unit)
	all := s.All()
	s.Take, s.Skip = slices.DeleteFunc(s.Take, b.lacksBinary), slices.DeleteFunc(s.Skip, b.lacksBinary)
	if len(s.Take) == 0 && !all {
		fmt.Fprintf(a.Log, "No name starts with the id of a test binary: %s\n", strings.Join(b.binaries, ", "))
		return driver.Report{OpenKnown: true}, nil
	}
	selection := slices.Concat(b.reuse, b.args.selecting, filter(s))
	listed, listing, err := listTests(ctx, a, selection)
	if err != nil || driverkit.Stopped(listing) {
		return listing, err
	}
	argv := slices.Concat([]string{"cargo", "nextest", "run", "--no-fail-fast", "--no-tests=pass", "--no-input-handler"}, selection, b.args.running)
	if !s.Rest {
		argv = append(argv, "--retries=0")
	}
	spec := a.Spec(argv, append(slices.Clone(b.env), a.SearchPath("PATH", a.Scratch), "CONFRUN_NEXTEST_RESULTS="+a.Results)...)
	tests := outputs{a}
	untilFlood, stopWatching := tests.watch(ctx)
	defer stopWatching()
	result, err := proc.Run(untilFlood, spec)
	if err != nil {
		return driver.Report{}, err
	}
	result.Duration += listing.Duration
	result.Flooded = result.Flooded || tests.pastLimit()
	return tests.read(a.Ending(result), listed)
}

// lacksBinary finds a pattern for which nextest would refuse the whole filter.
func (b *built) lacksBinary(pattern plan.Pattern) bool {
	binary, _, hasTest := strings.Cut(pattern.Text, ".")
	if hasTest {
		pattern.Text = binary + ".test"
	}
	return !slices.ContainsFunc(b.binaries, func(id string) bool { return pattern.Match(id + ".test") })
}

// listedBinary is a binary's part of `nextest list`.
type listedBinary struct {
	ID    string `json:"binary-id"`
	Path  string `json:"binary-path"`
	Tests map[string]struct {
		Filter struct{ Status, Reason string } `json:"filter-match"`
	} `json:"testcases"`
}

// listTests tells which tests ought to run and which are ignored: a run shows neither.
func listTests(ctx context.Context, a driverkit.Attempt, selection []string) (binaries map[string]listedBinary, report driver.Report, err error) {
	if a.Log, err = os.Create(filepath.Join(a.Results, "list")); err != nil {
		return nil, report, err
	}
	defer a.Log.Close()
	report, err = a.Run(ctx, append([]string{"cargo", "nextest", "list", "--message-format=json"}, selection...))
	if err != nil || driverkit.Stopped(report) {
		return nil, report, err
	}
	var remarks strings.Builder
	var listing struct {
		Suites map[string]listedBinary `json:"rust-suites"`
	}
	output, err := os.ReadFile(a.Log.Name())
	switch err = cmp.Or(err, json.Unmarshal(last(splitOutput(output, &remarks)), &listing)); {
	case report.ExitCode != 0:
		err = fmt.Errorf("nextest could not list the tests: %s", logs.Tail(a.Log.Name(), 8))
	case strings.Contains(remarks.String(), "using target runner"):
		err = errors.New("cargo has a target runner set, and confrun needs that place for its own; use `runner: command` with nextest's JUnit report")
	case err != nil:
		err = fmt.Errorf("nextest's list of tests cannot be read: %w", err)
	}
	return listing.Suites, report, err
}
