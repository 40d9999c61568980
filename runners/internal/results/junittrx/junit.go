package junittrx

import (
	"cmp"
	"encoding/xml"
	"strconv"
	"strings"
	"time"

	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

// fault is a failure, an error or a skip, as a JUnit report words it.
type fault struct{ kind, message, body string }

// imposed reports whether a skip stands for a failure: pytest's expected one, or that of a test on which TestNG's depends.
func (f fault) imposed() bool {
	return f.kind == "pytest.xfail" || strings.Contains(f.message+f.body, "depends on not successfully finished methods")
}

func (r *Report) readSuite(doc *document, element xml.StartElement) error {
	doc.seeker.Take()
	if attribute(element, "name") == "pytest" {
		defer r.foldPytestReruns(len(r.Tests))
	}
	return doc.children(func(child xml.StartElement) error {
		defer doc.seeker.Take() // so that it is not put down to the next child
		switch child.Name.Local {
		case "testcase":
			return r.readCase(doc, child, attribute(element, "name"))
		case "failure", "error":
			test := driver.Test{Name: cmp.Or(qualify("", attribute(element, "name")), "the suite"), Parent: true}
			if _, err := r.readFailure(doc, child, &test, test.Name); err != nil {
				return err
			}
			r.noteEnding(test, doc.seeker.Take())
			return r.add(test, "")
		case "properties", "system-out", "system-err":
			return doc.skip()
		}
		// Any other wrapper is read as a suite, so that no failure can hide in one.
		return r.readSuite(doc, child)
	})
}

func (r *Report) readCase(doc *document, element xml.StartElement, suiteName string) error {
	class, method := attribute(element, "classname"), attribute(element, "name")
	if r.FromSurefire && strings.HasSuffix(suiteName, "."+class) {
		class = suiteName
	}
	test := driver.Test{Name: qualify(class, method), Status: driver.Passed, Duration: seconds(attribute(element, "time"))}
	var retry driver.Test
	var fixture string
	var found []driver.Match
	doc.seeker.Take()
	err := doc.children(func(child xml.StartElement) error {
		defer func() { found = seek.Distinct(append(found, doc.seeker.Take()...)) }()
		switch child.Name.Local {
		case "system-out", "system-err":
			return doc.skip()
		case "failure", "error":
			isFirst := test.Status != driver.Failed
			failure, err := r.readFailure(doc, child, &test, class)
			if isFirst && !r.FromSurefire {
				fixture = failure.fixture(test.Name)
			}
			return err
		case "flakyFailure", "flakyError", "rerunFailure", "rerunError":
			retry.Name, retry.Duration = test.Name, test.Duration
			_, err := r.readFailure(doc, child, &retry, class)
			return err
		case "skipped":
			skip, err := readFault(doc, child)
			if _, reason, typed := strings.Cut(skip.body, skip.kind+": "); typed && skip.kind != "" { // Surefire gives only the trace
				doc.seeker.End()
				_, _ = doc.seeker.Write([]byte(reason))
			}
			if test.Status == driver.Passed {
				test.Status, test.Imposed = driver.Skipped, skip.imposed()
				r.note(&test, class, skip.summary(), skip.message+"\n"+skip.body)
			}
			return err
		case "testcase":
			return r.readCase(doc, child, suiteName)
		case "testsuite":
			return r.readSuite(doc, child)
		}
		defer doc.seeker.Take() // properties and the like are not the test's words
		return doc.skip()
	})
	if err != nil {
		return err
	}
	if test.Status == driver.Passed {
		test.Status = statusByAttribute(element)
	}
	// gotestsum invents a failure for each test that never finished, and gives it this time.
	if test.Status == driver.Failed && attribute(element, "time") == "-0.000000" {
		test.Status, r.Aborted = driver.Open, cmp.Or(r.Aborted, test.Name+" never finished")
	}
	if test.Status == driver.Passed && retry.Name != "" {
		test.Retried, test.File, test.Line, test.Message = true, retry.File, retry.Line, retry.Message
	}
	if test.File == "" && (test.Status != driver.Passed || test.Retried) {
		test.File = bounded(attribute(element, "file"), maxName)
		test.Line, _ = strconv.Atoi(attribute(element, "line"))
	}
	// Surefire reports a class's set-up with no method; pytest an interrupted test with no name at all.
	test.Parent = strings.TrimSpace(method) == ""
	if test.Name == "" {
		test.Name = "a test with no name"
		if test.Status == driver.Passed {
			test.Status = driver.Open
		}
	}
	r.noteEnding(test, found)
	if fixture != "" && test.Status == driver.Failed && !test.Parent {
		r.addFixture(FailureOf(fixture, test))
	}
	return r.add(test, "")
}

// readFailure keeps a test's first error, unless a later one shows that it did not end by itself.
func (r *Report) readFailure(doc *document, element xml.StartElement, test *driver.Test, class string) (fault, error) {
	failure, err := readFault(doc, element)
	if err != nil {
		return failure, err
	}
	status, overran := failure.status(test)
	summary := failure.summary()
	if overran { // noted here, since a failed try is no test of the report's
		r.TimedOut = cmp.Or(r.TimedOut, test.Name+driver.Overran+aside(summary))
	} else if status == driver.Open {
		r.Aborted = cmp.Or(r.Aborted, test.Name+" crashed"+aside(summary))
	}
	if !test.Overran && (test.Status != driver.Failed || status != driver.Failed) {
		test.Status, test.Overran = status, overran
		r.note(test, class, summary, failure.message+"\n"+failure.body)
	}
	return failure, nil
}

func readFault(doc *document, element xml.StartElement) (fault, error) {
	body, err := doc.text()
	return fault{attribute(element, "type"), strings.TrimSpace(attribute(element, "message")), body}, err
}

// statusByAttribute reads the words with which GoogleTest, CTest and others mark a bare testcase.
func statusByAttribute(element xml.StartElement) driver.Status {
	for _, name := range [...]string{"result", "status"} {
		switch strings.ToLower(attribute(element, name)) {
		case "fail", "failed", "failure", "error":
			return driver.Failed
		case "notrun", "disabled", "skip", "skipped", "suppressed", "ignored", "pending", "undefined":
			return driver.Skipped
		case "timeout", "timedout", "interrupted", "cancelled", "aborted", "panicked":
			return driver.Open
		}
	}
	return driver.Passed
}

// seconds allows for the thousands separator that older versions of Surefire write.
func seconds(text string) time.Duration {
	if strings.Contains(text, ".") {
		text = strings.ReplaceAll(text, ",", "")
	}
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), ",", ".", 1), 64)
	if err != nil || !(value > 0 && value < 1e9) {
		return 0
	}
	return time.Duration(value * float64(time.Second))
}

// foldPytestReruns drops, from the tests since first, the failed tries that pytest-rerunfailures lists as
// passes. pytest's names are unique, so a name that comes again was run again.
func (r *Report) foldPytestReruns(first int) {
	last := map[string]int{}
	for i := first; i < len(r.Tests); i++ {
		last[r.Tests[i].Name] = i
	}
	kept := r.Tests[:first]
	for i := first; i < len(r.Tests); i++ {
		test := r.Tests[i]
		switch final := &r.Tests[last[test.Name]]; {
		case test.Status != driver.Passed || last[test.Name] == i:
			kept = append(kept, test)
		case final.Status == driver.Passed:
			final.Retried, final.Message = true, "it failed, and passed on a rerun; the report does not keep the error"
		}
	}
	r.Tests = kept
}
