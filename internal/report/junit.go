package report

import (
	"encoding/xml"

	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/verdict"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time  float64     `xml:"time,attr"`
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit gives a run as a report with one suite for each unit and one case for each behaviour. What has
// no result is an error. Only what was signed off, as Deferred or N/A, is a skip.
func JUnit(units []gate.Unit) ([]byte, error) {
	var report struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}
	for _, unit := range units {
		suite := junitSuite{Name: unit.ID}
		if unit.Newest != nil {
			suite.Time = float64(unit.Newest.Duration.Milliseconds()) / 1000
		}
		for _, b := range unit.Results {
			remark, _ := remarkOn(unit, b)
			problem := &junitProblem{Message: remark.Text, Text: remark.Detail}
			c := junitCase{Class: unit.ID, Name: b.Behaviour}
			switch {
			case b.Signal == gate.Red:
				c.Failure, problem.Type = problem, b.Kind.String()
				suite.Failures++
			case b.Signal != gate.Green:
				c.Error, problem.Type = problem, string(b.Cause)
				suite.Errors++
			case b.Kind != verdict.Passed:
				c.Skipped = problem
				suite.Skipped++
			}
			suite.Tests++
			suite.Cases = append(suite.Cases, c)
		}
		report.Tests, report.Failures = report.Tests+suite.Tests, report.Failures+suite.Failures
		report.Errors, report.Skipped = report.Errors+suite.Errors, report.Skipped+suite.Skipped
		report.Suites = append(report.Suites, suite)
	}
	document, err := xml.MarshalIndent(report, "", "  ")
	return append(append([]byte(xml.Header+"<!-- written by confrun -->\n"), document...), '\n'), err
}
