// Package gotest builds Go test binaries once, and runs them for each unit.
package gotest

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/coverage"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/ginkgo"
	"github.com/confrun/confrun/runners/internal/results/gostream"
)

// Toolchain is the go runner.
var Toolchain = driver.Toolchain{
	Runner: runnerinfo.Runner{
		Name: "go", Keys: []string{"packages", "args"}, Packages: []string{"./..."},
		GoNames: true, Compiles: true, UsesGoWork: true, ConcurrentBuilds: true, LinksToCache: true, FindsInputs: true,
	},
	Check:      func(transport *plan.Transport) error { return new(options).addArgs(transport) },
	Filter:     func(unit plan.Unit) []string { return filter(driverkit.Select(unit)) },
	Build:      build,
	Version:    goVersion,
	CopyOutput: gostream.Copy,
	Coverage:   coverage.Go,
	Inputs:     driver.Inputs{Find: findInputs, Outline: outline, Setting: setting, Part: usedPart},
}

// binaries are a transport's built tests, one for each package.
type binaries struct {
	suite    driver.Suite
	options  options
	project  gostream.Project
	packages []testPackage
	goWork   bool // a workspace is in force

	untestedProfile []byte
}

// Run makes one attempt.
func (b *binaries) Run(ctx context.Context, request driver.Request) (driver.Report, error) {
	a := driverkit.Attempt{Suite: b.suite, Request: request}
	return a.Measure(func() (driver.Report, error) { return b.runPackages(ctx, request) }, b.readCoverage)
}

// runPackages runs them in turn, since they share one log, within one budget.
func (b *binaries) runPackages(ctx context.Context, request driver.Request) (driver.Report, error) {
	if len(b.options.dropped) > 0 {
		fmt.Fprintf(request.Log, "confrun: not passed on from GOFLAGS: %s\n", strings.Join(b.options.dropped, " "))
	}
	log, err := os.Open(request.Log.Name())
	if err != nil {
		return driver.Report{}, err
	}
	defer log.Close()
	var total driver.Report
	var processes []gostream.Process
	var specs []ginkgoRun
	for _, pkg := range b.packages {
		if len(b.packages) > 1 {
			fmt.Fprintf(request.Log, "\n# %s\n", pkg.importPath)
		}
		from, _ := log.Seek(0, io.SeekEnd) // a file that was just opened can be sought in
		result, err := b.runPackage(ctx, driverkit.Attempt{Suite: b.suite, Request: request}, pkg, &total, &specs)
		if err != nil {
			return driver.Report{}, err
		}
		to, _ := log.Seek(0, io.SeekEnd)
		processes = append(processes, gostream.Process{Package: pkg.importPath, Result: result, From: from, To: to})
		if result.Stopped() {
			break
		}
	}
	report, err := gostream.ReadLog(ctx, log, processes, b.project, request, total)
	if err != nil {
		return driver.Report{}, err
	}
	for _, run := range specs {
		b.addSpecs(run, request, &report)
	}
	for i, test := range report.Tests {
		if test.Status == driver.Failed && test.ByHand == "" {
			report.Tests[i].ByHand = b.byHand(test)
		}
	}
	if report.FilteredOut == nil && !driverkit.Stopped(report) {
		report.FilteredOut = b.filteredOut(request.Unit, report.Tests)
	}
	if len(specs) > 0 && report.ExitCode != 0 && report.TimedOut == "" {
		report.TimedOut = ginkgo.UnreportedLimit(io.NewSectionReader(log, 0, math.MaxInt64))
	}
	return driverkit.AddUntaken(ctx, driverkit.Attempt{Suite: b.suite, Request: request}, report, b.untaken), nil
}

// runPackage runs one binary for what is left of the budget, and adds its ending to total, and any run of Ginkgo to specs.
func (b *binaries) runPackage(ctx context.Context, a driverkit.Attempt, pkg testPackage, total *driver.Report, specs *[]ginkgoRun) (proc.Result, error) {
	own := []string{pkg.binary, "-test.v=test2json", "-test.paniconexit0", "-test.fullpath"}
	if a.Transport.Sources != nil {
		accesses := filepath.Join(a.Results, "accesses")
		own = append(own, "-test.testlogfile="+accesses)
		defer func() { total.Opened = append(total.Opened, takeOpened(accesses, pkg.dir)...) }()
	}
	selection := driverkit.SelectIn(a.Unit, func(patterns []string) bool { return pkg.among(patterns, b.project.Dir) })
	spec := a.Spec(nil)
	// Like go test, put the toolchain that built the tests first on their PATH.
	spec.Dir, spec.Env = pkg.dir, append(spec.Env, a.SearchPath("PATH", filepath.Join(b.project.GoRoot, "bin")))
	if spec.Budget > 0 {
		spec.Budget = max(spec.Budget-total.Duration, time.Nanosecond)
	}
	ownTimeout := b.options.timeout > 0 && (spec.Budget == 0 || b.options.timeout < spec.Budget)
	if ownTimeout {
		spec.Budget = b.options.timeout
	}
	if pkg.ginkgoTests != nil {
		spec.Env = append(spec.Env, "GINKGO_EDITOR_INTEGRATION=true") // or else a focused spec ends the process
	}
	run := ginkgoRun{pkg: pkg, selection: selection, report: filepath.Join(a.Results, fmt.Sprint("ginkgo-", len(*specs)))}
	test, flags, took, err := b.findSpecs(ctx, run, spec)
	if err != nil {
		return proc.Result{}, err
	}
	if total.Duration += took; spec.Budget > 0 {
		spec.Budget = max(spec.Budget-took, time.Nanosecond)
	}
	if run.test = test; test != "" {
		own, *specs = append(own, flags...), append(*specs, run)
	} else {
		// These tests wait far more than they compute, so Go's default for -parallel, the number of cores, is too low.
		// Ginkgo refuses the flag, so specs that confrun has missed give no result.
		own = append(own, "-test.parallel=128")
	}
	measuring, env, err := b.coverageSettings(a, pkg)
	if err != nil {
		return proc.Result{}, err
	}
	spec.Env = append(spec.Env, env...)
	spec.Argv = slices.Concat(b.options.wrapper, own, measuring, b.options.run, filter(selection), b.options.custom)
	result, err := proc.Run(ctx, spec)
	if result.TimedOut && ownTimeout {
		total.TimedOut = fmt.Sprintf("the tests were stopped at their -timeout of %v", b.options.timeout)
	}
	driverkit.Add(total, a.Ending(result))
	return result, err
}
