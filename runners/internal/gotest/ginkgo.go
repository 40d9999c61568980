package gotest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/ginkgo"
)

// ginkgoRun is one package's specs in one attempt.
type ginkgoRun struct {
	pkg       testPackage
	test      string // the one that runs them
	selection driverkit.Selection
	report    string // the file
}

// selectSpecs gives the flags that leave out the other specs, and how the listing ended. Ginkgo's own filters join
// a spec's titles with spaces, and could not tell "requeue" from "requeue with delay", so a dry run lists the specs.
func (b *binaries) selectSpecs(ctx context.Context, run ginkgoRun, spec proc.Spec) ([]string, proc.Result, error) {
	flags := []string{"-ginkgo.json-report=" + run.report, "-ginkgo.no-color", "-ginkgo.timeout=0"}
	spec.Argv = slices.Concat(b.options.wrapper, []string{run.pkg.binary, "-test.run=^" + run.test + "$", "-ginkgo.dry-run"}, flags, b.options.custom)
	spec.Output, spec.LogLimit = nil, 0
	result, err := proc.Run(ctx, spec)
	skips := ginkgo.SkipFlags(run.report, run.test, run.selection.Takes)
	return slices.Concat(flags, []string{"-ginkgo.v"}, skips), result, err
}

// findSpecs gives the test that runs specs which the selection could hold, the flags that select those, and the time that
// this took. Ginkgo allows one such test in a process. Of those that may be it, the dry run shows which is.
func (b *binaries) findSpecs(ctx context.Context, run ginkgoRun, spec proc.Spec) (test string, flags []string, took time.Duration, err error) {
	for _, run.test = range run.pkg.ginkgoTests {
		leadsThere := func(p plan.Pattern) bool { return plan.Pattern{Text: p.Segments()[0], Separator: "/"}.Match(run.test) }
		if s := run.selection; !s.All() && !slices.ContainsFunc(s.Take, leadsThere) || driverkit.Matches(s.Skip, run.test) {
			continue
		}
		own, listing, err := b.selectSpecs(ctx, run, spec)
		took += listing.Duration
		switch listed := os.Remove(run.report) == nil; {
		case listed || err != nil || listing.Stopped():
			return run.test, own, took, err
		case listing.ExitCode != 0 && test == "": // the real run fails in the same way, and its log says why
			test, flags = run.test, own
		}
	}
	return test, flags, took, nil
}

// addSpecs puts the specs beneath the test that ran them.
func (b *binaries) addSpecs(run ginkgoRun, request driver.Request, report *driver.Report) {
	defer os.Remove(run.report)
	at := slices.IndexFunc(report.Tests, func(test driver.Test) bool {
		return test.Package == run.pkg.importPath && test.Name == run.test
	})
	if at < 0 {
		return
	}
	test := &report.Tests[at]
	byHand := func(focus string) string { return b.byHand(*test, focus) }
	specs, failedItself, err := ginkgo.Read(run.report, *test, b.suite.Root, run.selection, request.Sought, byHand)
	switch {
	case test.Status == driver.Open:
		report.OpenKnown = false // Ginkgo writes its report at the end
		return
	case os.IsNotExist(err) && test.Status != driver.Passed:
		return // it skipped or failed before it reached Ginkgo
	case err != nil:
		report.Crashed = cmp.Or(report.Crashed, fmt.Sprintf("Ginkgo's report for %s cannot be used; leave its json-report and dry-run to confrun: %v", test.Name, err))
		return
	}
	test.Parent = true
	if failedItself.Status == driver.Failed {
		test.File, test.Line, test.Message, test.Gist = failedItself.File, failedItself.Line, failedItself.Message, ""
	} else if slices.ContainsFunc(specs.Tests, func(spec driver.Test) bool { return spec.Status == driver.Failed || spec.Overran }) {
		*test = driver.Test{Name: test.Name, Package: test.Package, Parent: true, Status: driver.Passed, Duration: test.Duration}
	}
	driverkit.Add(report, specs)
	report.FilteredOut = append(report.FilteredOut, specs.FilteredOut...)
}
