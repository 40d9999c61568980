// Package results reads the JUnit, TRX and `go test -json` files that a test tool has written.
package results

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/decode"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/gostream"
	"github.com/confrun/confrun/runners/internal/results/junittrx"
)

const maxBytes = 1 << 30 // of one file

// List gives the tests in one report, or in a folder of them. It refuses one of which a part is missing.
func List(path string) ([]driver.Test, error) {
	f := folder{whole: true}
	if err := f.readAll(path); err != nil {
		return nil, err
	}
	if f.Files == 0 {
		return nil, fmt.Errorf("%s holds no JUnit, TRX or `go test -json` report", path)
	}
	return f.tests(), nil
}

// Read adds every report in the attempt's results folder to report, whose ExitCode must be final.
// If there is none, the attempt has crashed, unless optional is set.
func Read(a driverkit.Attempt, report *driver.Report, program string, optional bool) {
	f := folder{request: a.Request}
	if f.addTo(report, a.Results); f.Files > 0 || optional || driverkit.Stopped(*report) {
		return
	}
	report.Crashed = fmt.Sprintf("%s exited %d and wrote no report in its results folder", filepath.Base(program), report.ExitCode)
	if last := logs.Tail(a.Log.Name(), 1); last != "" {
		report.Crashed += "; its last words: " + logs.Clean(last, 300)
	}
}

// ReadSurefire is Read for a folder in which each execution has a folder of Surefire's reports, named MODULE@EXECUTION.
func ReadSurefire(request driver.Request, report *driver.Report, dir string) {
	f := folder{request: request, modules: map[int]string{}, Report: junittrx.Report{FromSurefire: true}}
	f.only = "*/TEST-*.xml" // TestNG puts reports of its own beside Surefire's
	f.addTo(report, dir)
}

// folder gathers the reports at or beneath one path.
type folder struct {
	junittrx.Report
	request driver.Request
	only    string          // a glob for the tool's own reports; "" to read every file
	modules map[int]string  // under Surefire, that of each file
	events  []junittrx.Test // from go test -json, which knows its own retries and parents
	ending  driver.Report   // all else that those files show
	whole   bool            // damaged events are an error, as damaged XML always is
}

func (f *folder) addTo(report *driver.Report, root string) {
	f.Sought = f.request.Sought
	if err := f.readAll(root); err != nil {
		report.Crashed = cmp.Or(report.Crashed, err.Error())
	}
	f.FoldRetries(report.ExitCode == 0)
	driverkit.Add(report, driver.Report{Tests: append(f.tests(), f.Fixtures...), Matches: f.Matches, TimedOut: f.TimedOut, Crashed: f.Aborted})
	// A pipe into tee hides go test's exit code, which matters only for a package that failed outside its tests.
	if slices.ContainsFunc(report.Tests, func(test driver.Test) bool { return test.Status == driver.Failed }) {
		f.ending.ExitCode = 0
	}
	driverkit.Add(report, f.ending)
}

// readAll reads every report at or beneath root. One damaged file is an error, whatever the others say.
func (f *folder) readAll(root string) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return fmt.Errorf("the reports cannot be read: %w", err)
	}
	var first error
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := cmp.Or(strings.TrimPrefix(path[len(root):], string(filepath.Separator)), filepath.Base(path))
		if wanted, _ := filepath.Match(f.only, name); err == nil && !entry.IsDir() && (wanted || f.only == "") {
			before := len(f.Tests)
			if err = f.readFile(path); f.modules != nil && len(f.Tests) > before {
				f.modules[f.Tests[before].Source], _, _ = strings.Cut(name, "@")
			}
		}
		if len(f.Tests)+len(f.events) > driver.MaxTests {
			err = driver.ErrTooManyTests
		}
		if err != nil && first == nil {
			first = fmt.Errorf("the report %s cannot be used: %w", logs.Clean(name, 200), err)
		}
		if errors.Is(err, driver.ErrTooManyTests) {
			return fs.SkipAll
		}
		return nil
	})
	return cmp.Or(first, err)
}

var (
	eventsStart = regexp.MustCompile(`(?m)^\{.*"Action": ?"`)
	markupStart = regexp.MustCompile(`^\s*<(?:\?xml|testsuite|TestRun)`)
)

// readFile goes by a file's content. Its name only decides whether one that is no report is damage:
// logs, coverage and dumps may lie beside the reports.
func (f *folder) readFile(path string) error {
	extension := strings.ToLower(filepath.Ext(path))
	namedXML := extension == ".xml" || extension == ".trx"
	namedReport := namedXML || extension == ".json" || extension == ".jsonl"
	info, err := os.Stat(path)
	switch {
	case err != nil && namedReport:
		return err
	case err != nil, !info.Mode().IsRegular():
		return nil
	case info.Size() == 0 && namedReport:
		return errors.New("it is empty")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	head, _ := io.ReadAll(decode.Text(io.NewSectionReader(file, 0, 64<<10))) // the reader meets any error again
	isMarkup := markupStart.Match(head)
	isEvents := !isMarkup && eventsStart.Match(head)
	switch {
	case !isEvents && !isMarkup && !namedXML:
		return nil
	case info.Size() > maxBytes:
		return fmt.Errorf("it is larger than the limit of %d GiB; have the tool keep captured output out of it", maxBytes>>30)
	case isEvents:
		return f.readEvents(file)
	}
	err = f.Read(file)
	if errors.Is(err, junittrx.ErrOtherXML) || errors.Is(err, junittrx.ErrNotXML) && !namedXML {
		return nil
	}
	return err
}

func (f *folder) readEvents(file io.ReaderAt) error {
	report, err := gostream.ReadEvents(file, f.request)
	f.Files++
	for _, test := range report.Tests {
		f.events = append(f.events, junittrx.Test{Test: test, Source: -f.Files}) // apart from any damaged XML file's
	}
	report.Tests = nil
	driverkit.Add(&f.ending, report)
	if err == nil && f.whole && report.Crashed != "" {
		return gostream.Damage(file)
	}
	return err
}

func (f *folder) tests() []driver.Test {
	markParents(f.Tests, f.request.Unit.Expected)
	return withoutRepeats(append(f.Tests, f.events...), f.modules)
}
