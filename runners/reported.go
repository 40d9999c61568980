package runners

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/results"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
)

// reportedRun is one run of a tool that writes report files.
type reportedRun struct {
	suite   Suite
	request Request
	argv    []string
	env     []string // on top of the request's

	folder  string // where the reports land; "" for request.Results
	own     string // a glob for the tool's own reports in folder, where it is known; "" to read every file
	noMatch int    // the tool's own exit code for "no test matched", with which no report is needed; 0 for none
}

// run runs the tool in the transport's folder under the unit's budget, and reads its reports.
func (r reportedRun) run(ctx context.Context) (Report, error) {
	report, err := r.execute(ctx)
	if err != nil {
		return Report{}, err
	}
	noMatch := r.noMatch != 0 && report.ExitCode == r.noMatch
	if noMatch {
		report.ExitCode = 0
	}
	if found := r.read(&report); !found && !noMatch {
		r.noteNoReport(&report)
	}
	return report, nil
}

// execute runs the tool, and reports how its process ended.
func (r reportedRun) execute(ctx context.Context) (Report, error) {
	result, err := proc.Run(ctx, proc.Spec{
		Argv:     r.argv,
		Dir:      reportedDir(r.suite),
		Env:      slices.Concat(r.request.Env, r.env),
		Output:   r.request.Log,
		Budget:   r.request.Unit.Budget,
		LogLimit: r.request.LogLimit,
		Registry: r.suite.Processes,
	})
	if err != nil {
		return Report{}, err
	}
	return reportOf(result, r.request), nil
}

// read adds the attempt's reports to report, whose ExitCode must be final. It says whether there was any.
func (r reportedRun) read(report *Report) (found bool) {
	reports := reportedFiles{request: r.request, own: r.own, xml: results.Report{Sought: r.request.Sought, SuitesAreClasses: r.own != ""}}
	if err := reports.readAll(cmp.Or(r.folder, r.request.Results)); err != nil {
		report.Crashed = cmp.Or(report.Crashed, err.Error())
	}
	reports.xml.FoldRetries(report.ExitCode == 0)
	tests := reports.tests(r.request.Unit.Expected)

	places := map[string]string{}
	for i := range tests {
		test := &tests[i]
		if _, known := places[test.File]; !known && test.File != "" {
			places[test.File] = reportedPlace(r.suite, test.File)
		}
		test.File = places[test.File]
	}
	report.Tests = append(report.Tests, tests...)
	report.Matches = reportedMatches(tests, append(reportedFound(reports.xml.Matches), reports.events.Matches...))
	report.TimedOut = cmp.Or(report.TimedOut, reports.xml.TimedOut, reports.events.TimedOut)
	report.Crashed = cmp.Or(report.Crashed, reports.xml.Aborted, reports.events.Crashed)
	report.Output = reports.events.Output
	// A pipe into tee hides go test's exit code, and with it a package that failed outside its tests.
	if !slices.ContainsFunc(tests, func(test Test) bool { return test.Status == Failed }) {
		report.ExitCode = cmp.Or(report.ExitCode, reports.events.ExitCode)
	}
	return reports.count() > 0
}

func (r reportedRun) noteNoReport(report *Report) {
	if report.TimedOut != "" || report.LogLimit != "" || report.Crashed != "" {
		return
	}
	report.Crashed = fmt.Sprintf("%s exited %d and wrote no report in its results folder", filepath.Base(r.argv[0]), report.ExitCode)
	if last := logs.Tail(r.request.Log.Name(), 1); last != "" {
		report.Crashed += "; its last words: " + logs.Clean(last, 300)
	}
}

// reportedDir is the transport's folder.
func reportedDir(suite Suite) string {
	if filepath.IsAbs(suite.Transport.Dir) {
		return suite.Transport.Dir
	}
	return filepath.Join(suite.Root, filepath.FromSlash(suite.Transport.Dir))
}

// reportedPlace makes a file that a report names relative to the suite's root, where it is found there.
func reportedPlace(suite Suite, file string) string {
	root, dir := suite.Root, reportedDir(suite)
	var candidates []string
	switch filepath.Ext(file) {
	case ".java", ".kt", ".groovy", ".scala": // a JVM trace gives only the package's folders
		for _, sources := range [...]string{"src/*/*/", "*/src/*/*/"} {
			matches, _ := filepath.Glob(filepath.Join(dir, sources+file))
			candidates = append(candidates, matches...)
		}
	}
	if filepath.IsAbs(file) {
		candidates = []string{file}
	} else {
		candidates = append(candidates, filepath.Join(dir, file), filepath.Join(root, file))
	}
	root, _ = filepath.EvalSymlinks(root)
	for _, candidate := range candidates {
		resolved, err := filepath.EvalSymlinks(candidate)
		if err != nil {
			continue
		}
		if relative, err := filepath.Rel(root, resolved); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
	}
	return file
}

// reportedBuild runs one step of a build in the transport's folder, until ctx ends. Its error quotes
// the step's first line that matches complaint, or else its last lines.
func reportedBuild(ctx context.Context, suite Suite, log *os.File, argv, env []string, complaint *regexp.Regexp) error {
	before, err := log.Stat()
	if err != nil {
		return err
	}
	result, err := proc.Run(ctx, proc.Spec{Argv: argv, Dir: reportedDir(suite), Env: env, Output: log, Registry: suite.Processes})
	switch {
	case err != nil:
		return err
	case result.Cancelled:
		return fmt.Errorf("%s was stopped: %w", argv[0], context.Cause(ctx))
	case result.Signal != "":
		return fmt.Errorf("%s was ended by %s", argv[0], result.Signal)
	case result.ExitCode == 0:
		return nil
	}
	message := fmt.Sprintf("%s exited %d", argv[0], result.ExitCode)
	if said := cmp.Or(reportedComplaint(log.Name(), before.Size(), complaint), logs.Tail(log.Name(), 3)); said != "" {
		message += ": " + strings.ReplaceAll(said, suite.Root+string(filepath.Separator), "")
	}
	return errors.New(message)
}

func reportedComplaint(path string, offset int64, complaint *regexp.Regexp) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	lines := bufio.NewScanner(io.NewSectionReader(file, offset, math.MaxInt64-offset))
	for complaint != nil && lines.Scan() {
		if line := logs.Clean(lines.Text(), 1000); complaint.MatchString(line) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
