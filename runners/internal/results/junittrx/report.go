// Package junittrx reads JUnit and TRX reports, and VSTest's Sequence files, as streams. It counts
// elements and never trusts a header's totals.
package junittrx

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

const (
	maxDepth = 100 // of nested elements
	maxName  = 1 << 10
	// Once a report's messages fill messageAllowance, later ones are cut to briefMessage. Once they
	// fill it twice, later ones are dropped.
	messageAllowance = 1 << 20
	briefMessage     = 100
)

var (
	// ErrOtherXML marks XML that is no test report, such as a coverage file.
	ErrOtherXML = errors.New("it is XML, but neither JUnit nor TRX")
	// ErrNotXML marks input in which no element begins.
	ErrNotXML = errors.New("it holds no XML element")
)

// Test is one reported result. It is a Parent if it is the failure of a whole suite or class, outside its tests.
type Test struct {
	driver.Test
	Source  int // which of an attempt's files lists it
	InTRX   bool
	Display string // tells apart data rows that share a name
}

// Report gathers what the files of one attempt show. Its zero value is ready to read into.
type Report struct {
	Sought []*regexp.Regexp // set before reading: what to look for in all that a failing, skipping or retried test said
	// FromSurefire is set before reading the reports of the maven runner, whose agent sees the fixtures. Surefire leaves
	// the package out of a Spock test's class, and gives it only in the name of the suite.
	FromSurefire bool

	Tests    []Test
	Fixtures []driver.Test // the first failure of each fixture that the files put on its tests
	Matches  []driver.Match
	Files    int    // reports read to their end
	TimedOut string // a framework's time limit or hang detector stopped something
	Aborted  string // the run did not finish

	messageBytes   int
	failedFixtures map[string]bool
	sequenced      map[string]bool // the unfinished tests that Sequence files named
}

// Read adds one file to the report. After an error the report keeps the tests that came before the
// damage, and must not be taken for complete.
func (r *Report) Read(file io.Reader) error {
	doc, err := newDocument(file, seek.New(r.Sought))
	if err != nil {
		return err
	}
	root, err := doc.nextElement()
	switch name := root.Name.Local; {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%w when read as %s", ErrNotXML, doc.encoding)
	case err != nil:
		return fmt.Errorf("%w: %w", ErrNotXML, explain(err))
	case name == "testsuites", name == "testsuite":
		err = r.readSuite(doc, root)
	case name == "TestRun":
		err = r.readTRX(doc)
	case name == "TestSequence":
		return explain(r.readSequence(doc))
	default:
		return ErrOtherXML
	}
	if err != nil {
		return explain(err)
	}
	// The failures of a second report would go unseen.
	if _, err := doc.nextElement(); !errors.Is(err, io.EOF) {
		return cmp.Or(explain(err), errors.New("it goes on after the end of its report; write each report to a file of its own"))
	}
	r.Files++
	return nil
}

func explain(err error) error {
	var syntax *xml.SyntaxError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.As(err, &syntax) && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return errors.New("it is cut off before its end")
	case syntax != nil:
		return fmt.Errorf("it is not well-formed XML: %s", logs.Clean(syntax.Msg, briefMessage))
	}
	return err
}

func (r *Report) add(test driver.Test, display string) error {
	if len(r.Tests) >= driver.MaxTests {
		return driver.ErrTooManyTests
	}
	r.Tests = append(r.Tests, Test{Test: test, Source: r.Files, Display: display})
	return nil
}

func (r *Report) addFixture(failure driver.Test) {
	if r.failedFixtures == nil {
		r.failedFixtures = map[string]bool{}
	}
	if !r.failedFixtures[failure.Name] {
		r.failedFixtures[failure.Name] = true
		r.Fixtures = append(r.Fixtures, failure)
	}
}

// noteEnding takes, once a test has its name, any time limit that it passed and what was found in its words.
func (r *Report) noteEnding(test driver.Test, found []driver.Match) {
	if test.Overran {
		r.TimedOut = cmp.Or(r.TimedOut, test.Name+driver.Overran+aside(test.Message))
	} else if test.Status == driver.Failed || test.Status == driver.Skipped || test.Retried {
		r.Matches = append(r.Matches, seek.Of(test.Name, found)...)
	}
}

// ReadTrace reads a JVM stack trace as it would be read in a JUnit report.
func ReadTrace(trace string) driver.Test {
	failure, test := fault{body: strings.TrimSpace(string(plainCDATA([]byte(trace))))}, driver.Test{Name: "test"}
	test.Status, test.Overran = failure.status(&test)
	new(Report).note(&test, "", failure.summary(), trace)
	return test
}

// note gives the test its error's message and place.
func (r *Report) note(test *driver.Test, class, message, trace string) {
	switch {
	case r.messageBytes < messageAllowance:
		test.Message = bounded(message, driver.MaxMessage)
	case r.messageBytes < 2*messageAllowance:
		test.Message = bounded(message, briefMessage)
	}
	test.File, test.Line = locate(class, trace)
	r.messageBytes += len(test.Message)
}

// aside gives a message's first line, to follow a sentence.
func aside(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if line == "" {
		return ""
	}
	return ": " + bounded(line, 3*briefMessage)
}

// bounded copies its result, which would otherwise keep the whole of a long text alive.
func bounded(text string, limit int) string {
	return strings.Clone(strings.TrimSpace(logs.Clean(strings.TrimSpace(text), limit)))
}

func qualify(class, method string) string {
	class, method = strings.TrimSpace(class), strings.TrimSpace(method)
	if class != "" && method != "" {
		class += "."
	}
	return strings.ReplaceAll(bounded(class+method, maxName), "\n", " ")
}
