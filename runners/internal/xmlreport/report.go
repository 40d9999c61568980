// Package xmlreport reads JUnit and TRX reports, and VSTest's Sequence files, as streams. It counts
// elements and never trusts a header's totals.
package xmlreport

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/seek"
	"github.com/confrun/confrun/runners/internal/suite"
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

// Status is how a test ended. The zero value is Unfinished.
type Status int

// The ways in which a test ends.
const (
	Unfinished Status = iota // it crashed, or the run ended around it
	Passed
	Failed
	Skipped
	TimedOut // its framework stopped it
)

// Test is one reported result.
type Test struct {
	Name     string // class.method, or the method alone where there is no class
	Status   Status
	Suite    bool // the failure of a whole suite or class, outside its tests
	Retried  bool // Passed, but only on a retry
	Duration time.Duration
	Source   int // the number of files read before the one that lists it

	File    string // as the report gives it
	Line    int
	Message string

	display string // tells apart data rows that share a name
}

// Report gathers what the files of one attempt show. Its zero value is ready to read into.
type Report struct {
	Sought []*regexp.Regexp // set before reading: what to look for in all that a failing or retried test said
	// SuitesAreClasses is set before reading Surefire's reports. Surefire leaves the package out of a
	// Spock test's class, and gives it only in the name of the suite.
	SuitesAreClasses bool

	Matches []suite.Match

	Tests    []Test
	Files    int    // JUnit and TRX files read to their end
	TimedOut string // a framework's time limit or hang detector stopped something
	Aborted  string // the run did not finish

	messageBytes int
	sequenced    map[string]bool // the unfinished tests that Sequence files named
}

// Read adds one file to the report. After an error the report keeps the tests that came before the
// damage, and must not be taken for complete.
func (r *Report) Read(file io.Reader) error {
	doc, err := newDocument(file, seek.New(r.Sought))
	if err != nil {
		return err
	}
	root, err := doc.root()
	if err != nil {
		return err
	}
	switch root.Name.Local {
	case "testsuites", "testsuite":
		err = r.readSuite(doc, root)
	case "TestRun":
		err = r.readTRX(doc)
	case "TestSequence":
		return explain(r.readSequence(doc))
	default:
		return ErrOtherXML
	}
	if err == nil {
		err = doc.end()
	}
	if err == nil {
		r.Files++
	}
	return explain(err)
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

func (r *Report) add(test Test) error {
	if len(r.Tests) >= suite.MaxTests {
		return suite.ErrTooManyTests
	}
	test.Source = r.Files
	r.Tests = append(r.Tests, test)
	return nil
}

// addMatches keeps what was found in the words of a test that failed or was retried.
func (r *Report) addMatches(test Test, found []suite.Match) {
	if test.Status == Failed || test.Retried {
		r.Matches = append(r.Matches, seek.Of(test.Name, found)...)
	}
}

// ReadTrace reads a JVM stack trace as it would be read in a JUnit report.
func ReadTrace(trace string) Test {
	failure, test := fault{body: strings.TrimSpace(string(plainCDATA([]byte(trace))))}, Test{Name: "test"}
	test.Status = failure.status(&test)
	new(Report).note(&test, "", failure.summary(), trace)
	return test
}

// note gives the test its error's message and place.
func (r *Report) note(test *Test, class, message, trace string) {
	switch {
	case r.messageBytes < messageAllowance:
		test.Message = bounded(message, suite.MaxMessage)
	case r.messageBytes < 2*messageAllowance:
		test.Message = bounded(message, briefMessage)
	}
	test.File, test.Line = locate(class, trace)
	r.messageBytes += len(test.Message)
}

func (r *Report) noteTimeout(name, message string) {
	r.TimedOut = cmp.Or(r.TimedOut, name+" was stopped by its framework's time limit"+aside(message))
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
