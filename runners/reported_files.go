package runners

import (
	"bufio"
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

	"github.com/confrun/confrun/internal/results"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// ReadReport lists the tests in one JUnit, TRX or `go test -json` file, or in a folder of them.
func ReadReport(path string) ([]Test, error) {
	var reports reportedFiles
	if err := reports.readAll(path); err != nil {
		return nil, err
	}
	if reports.count() == 0 {
		return nil, fmt.Errorf("%s holds no JUnit, TRX or `go test -json` report", path)
	}
	return reports.tests(nil), nil
}

// reportedFiles gathers the reports in one folder.
type reportedFiles struct {
	request      Request
	own          string // as in reportedRun
	xml          results.Report
	events       Report // from go test -json
	eventSources []int  // for each of its tests, the file that lists it, counted down from -1
	eventFiles   int
}

func (f *reportedFiles) count() int { return f.xml.Files + f.eventFiles }

// readAll reads every report at or beneath root. One damaged file is an error, whatever the others say.
func (f *reportedFiles) readAll(root string) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return fmt.Errorf("the reports cannot be read: %w", err)
	}
	var first error
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := cmp.Or(strings.TrimPrefix(path[len(root):], string(filepath.Separator)), filepath.Base(path))
		if own, _ := filepath.Match(f.own, name); err == nil && !entry.IsDir() && (own || f.own == "") {
			err = f.readFile(path)
		}
		if len(f.xml.Tests)+len(f.events.Tests) > results.MaxTests {
			err = results.ErrTooManyTests
		}
		if err != nil && first == nil {
			first = fmt.Errorf("the report %s cannot be used: %w", logs.Clean(name, 200), err)
		}
		if errors.Is(err, results.ErrTooManyTests) {
			return fs.SkipAll
		}
		return nil
	})
	return cmp.Or(first, err)
}

var (
	reportedEvents = regexp.MustCompile(`(?m)^(?:\x{feff})?\{.*"Action": ?"`)
	reportedMarkup = regexp.MustCompile(`^(?:\x{feff})?\s*<(?:\?xml|testsuite|TestRun)`)
)

// readFile goes by a file's content. Its name only decides whether one that is no report is damage:
// logs, coverage and dumps may lie beside the reports.
func (f *reportedFiles) readFile(path string) error {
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

	source := bufio.NewReaderSize(file, 64<<10)
	head, _ := source.Peek(source.Size()) // the reader meets any error again
	isMarkup := reportedMarkup.Match(head)
	isEvents := !isMarkup && reportedEvents.Match(head)
	switch {
	case !isEvents && !isMarkup && !namedXML:
		return nil
	case info.Size() > results.MaxBytes:
		return fmt.Errorf("it is larger than the limit of %d GiB; have the tool keep captured output out of it", results.MaxBytes>>30)
	case isEvents:
		return f.readEvents(file)
	}
	err = f.xml.Read(source)
	if errors.Is(err, results.ErrOtherXML) || errors.Is(err, results.ErrNotXML) && !namedXML {
		return nil
	}
	return err
}

func (f *reportedFiles) readEvents(file io.ReadSeeker) error {
	report, err := readGoEvents(file, f.request)
	f.eventFiles++
	f.events.Tests = append(f.events.Tests, report.Tests...)
	f.eventSources = append(f.eventSources, slices.Repeat([]int{-f.eventFiles}, len(report.Tests))...)
	f.events.Matches = append(f.events.Matches, report.Matches...)
	f.events.TimedOut = cmp.Or(f.events.TimedOut, report.TimedOut)
	f.events.Crashed = cmp.Or(f.events.Crashed, report.Crashed)
	f.events.Output = cmp.Or(f.events.Output, report.Output)
	f.events.ExitCode = cmp.Or(f.events.ExitCode, report.ExitCode)
	return err
}

var reportedStatuses = map[results.Status]Status{results.Passed: Passed, results.Failed: Failed, results.Skipped: Skipped}

func (f *reportedFiles) tests(expected []plan.Expectation) []Test {
	tests := make([]Test, len(f.xml.Tests), len(f.xml.Tests)+len(f.events.Tests))
	sources := make([]int, len(tests))
	for i, test := range f.xml.Tests {
		sources[i] = test.Source
		tests[i] = Test{
			Name: test.Name, Status: reportedStatuses[test.Status], Parent: test.Suite,
			Retried: test.Retried, Overran: test.Status == results.TimedOut,
			Duration: test.Duration, File: test.File, Line: test.Line, Message: test.Message,
		}
	}
	reportedParents(tests, expected)
	tests = append(tests, f.events.Tests...)
	if f.own != "" {
		return tests
	}
	return reportedOnce(tests, append(sources, f.eventSources...))
}

// reportedParents deals with Go's converters, which list a parent as one more testcase beside its
// subtests. It stays one, as reported, except where that would mislead: its pass must not help to
// reach a count, and outside every behaviour it has not failed merely because a subtest did.
func reportedParents(tests []Test, expected []plan.Expectation) {
	if !slices.ContainsFunc(tests, func(test Test) bool { return strings.Contains(test.Name, "/") }) {
		return
	}
	listed := make(map[string]bool, len(tests))
	for i := range tests {
		listed[tests[i].Name] = true
	}
	failedChild := map[string]*Test{} // by parent; nil where no child failed
	for i := range tests {
		child := &tests[i]
		for name := child.Name; strings.Contains(name, "/"); {
			name = name[:strings.LastIndexByte(name, '/')]
			if !listed[name] {
				continue
			}
			known := failedChild[name]
			if child.Status == Failed && (known == nil || known.Message == "Failed") {
				known = child
			}
			failedChild[name] = known
		}
	}
	for i := range tests {
		parent := &tests[i]
		child, isParent := failedChild[parent.Name]
		if !isParent {
			continue
		}
		matches := func(e plan.Expectation) bool { return e.Pattern.Match(parent.Name) }
		counted := func(e plan.Expectation) bool { return e.Count > 1 && matches(e) }
		inside := slices.ContainsFunc(expected, matches)
		parent.Parent = !inside || slices.ContainsFunc(expected, counted)
		switch {
		case parent.Status != Failed || child == nil:
		case parent.Parent:
			*parent = Test{Name: parent.Name, Status: Passed, Parent: true, Duration: parent.Duration}
		case parent.File == "":
			parent.File, parent.Line, parent.Message = child.File, child.Line, child.Message
		}
	}
}
