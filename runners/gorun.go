package runners

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/plan"
)

const (
	// goParallel replaces Go's default, the number of cores: these tests wait far more than they compute.
	goParallel = "-test.parallel=128"
	// goReadAfterCancel is how much of a log is still read once the run is cancelled, so that it ends promptly.
	goReadAfterCancel = 32 << 20
)

type goToolchain struct{}

func (goToolchain) check(transport *plan.Transport) error {
	return new(goOptions).addArgs(transport.Args)
}

func (goToolchain) filter(_ *plan.Transport, patterns []plan.Pattern) []string {
	return []string{"-test.run", goRunPattern(patterns)}
}

// goRunPattern gives the value of -run. Go splits it at each "|" and then at each "/", so the
// alternatives cannot share brackets.
func goRunPattern(patterns []plan.Pattern) string {
	var alternatives []string
	for _, pattern := range patterns {
		quoted := strings.NewReplacer(`\*`, ".*", "/", "$/^").Replace(regexp.QuoteMeta(pattern.Text))
		if alternative := "^" + quoted + "$"; !slices.Contains(alternatives, alternative) {
			alternatives = append(alternatives, alternative)
		}
	}
	return cmp.Or(strings.Join(alternatives, "|"), "^$")
}

// goSuite is a transport's test binaries, one for each package.
type goSuite struct {
	suite    Suite
	options  goOptions
	goroot   string
	packages []goPackage
}

// Run runs the packages in turn, since they share one log, within one budget.
func (s *goSuite) Run(ctx context.Context, request Request) (Report, error) {
	if len(s.options.dropped) > 0 {
		fmt.Fprintf(request.Log, "confrun: not passed on from GOFLAGS: %s\n", strings.Join(s.options.dropped, " "))
	}
	flags := slices.Concat(
		[]string{"-test.v=test2json", "-test.paniconexit0", "-test.fullpath", goParallel},
		s.options.run,
		goToolchain{}.filter(nil, request.Unit.Patterns()),
	)
	log, err := os.Open(request.Log.Name())
	if err != nil {
		return Report{}, err
	}
	defer log.Close()
	var total Report
	var ran []goRan
	for i := range s.packages {
		pkg := &s.packages[i]
		if len(s.packages) > 1 {
			fmt.Fprintf(request.Log, "\n# %s\n", pkg.importPath)
		}
		from, _ := log.Seek(0, io.SeekEnd) // a file that was just opened can be sought in
		report, result, err := s.runPackage(ctx, request, pkg, flags, total.Duration)
		if err != nil {
			return Report{}, err
		}
		to, _ := log.Seek(0, io.SeekEnd)
		ran = append(ran, goRan{pkg.importPath, result, from, to})
		total.Duration += report.Duration
		total.TimedOut = cmp.Or(total.TimedOut, report.TimedOut)
		total.LogLimit = cmp.Or(total.LogLimit, report.LogLimit)
		total.Crashed = cmp.Or(total.Crashed, report.Crashed)
		if result.Stopped() {
			break
		}
	}
	return goRead(newGoPlaces(s), request, func(fold *goFold) (Report, error) {
		report := total
		for _, one := range ran {
			run := fold.start(one.pkg)
			run.exitCode, run.ended, run.stopped = one.result.ExitCode, true, one.result.Stopped()
			output := io.NewSectionReader(log, one.from, one.to-one.from)
			if err := goScanLog(&goUntilCancelled{source: output, cancelled: ctx.Err}, run); err != nil {
				report.Crashed = cmp.Or(report.Crashed, "the log could not be read: "+err.Error())
			}
		}
		return report, nil
	})
}

// goRan is how one package's binary ended, and where its output lies in the log.
type goRan struct {
	pkg      string
	result   proc.Result
	from, to int64
}

func (s *goSuite) runPackage(
	ctx context.Context, request Request, pkg *goPackage, flags []string, spent time.Duration,
) (Report, proc.Result, error) {
	spec := s.spec(request, pkg, flags)
	if spec.Budget > 0 {
		spec.Budget = max(spec.Budget-spent, time.Nanosecond)
	}
	ownTimeout := s.options.timeout > 0 && (spec.Budget == 0 || s.options.timeout < spec.Budget)
	if ownTimeout {
		spec.Budget = s.options.timeout
	}
	result, err := proc.Run(ctx, spec)
	if err != nil {
		return Report{}, result, err
	}
	report := reportOf(result, request)
	if result.TimedOut && ownTimeout {
		report.TimedOut = fmt.Sprintf("the tests were stopped at their -timeout of %v", s.options.timeout)
	}
	return report, result, nil
}

func (s *goSuite) spec(request Request, pkg *goPackage, flags []string) proc.Spec {
	// Like go test, put the toolchain that built the tests first on their PATH.
	path := filepath.Join(s.goroot, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
	return proc.Spec{
		Argv:     slices.Concat(s.options.wrapper, []string{pkg.binary}, flags, s.options.custom),
		Dir:      pkg.dir,
		Env:      append([]string{"PATH=" + path}, request.Env...),
		Output:   request.Log,
		Budget:   request.Unit.Budget,
		LogLimit: request.LogLimit,
		Registry: s.suite.Processes,
	}
}

type goUntilCancelled struct {
	source    io.Reader
	cancelled func() error
	since     int // bytes read after the cancel
}

func (r *goUntilCancelled) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if cause := r.cancelled(); cause != nil {
		if r.since += n; r.since > goReadAfterCancel {
			return n, cause
		}
	}
	return n, err
}
