package junittrx

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/runners/internal/driver"
)

// trx reads one TRX file. Results and their definitions come in either order, so names are settled last.
type trx struct {
	*Report
	doc       *document
	results   []trxPending             // one for each of this file's tests
	defined   map[string]trxDefinition // by id
	named     []string                 // the fixtures that NUnit names as failed
	failedRun bool
	runError  string
}

type trxPending struct {
	definition string
	found      []driver.Match
	clues      *clues // of a failure
}

type trxDefinition struct {
	class, method string
	xunit         bool
}

func (r *Report) readTRX(doc *document) error {
	t := &trx{Report: r, doc: doc, defined: map[string]trxDefinition{}}
	defer t.settle()
	return doc.children(func(child xml.StartElement) error {
		switch child.Name.Local {
		case "Results":
			return doc.children(t.readResult)
		case "TestDefinitions":
			return doc.children(t.readDefinition)
		case "ResultSummary":
			return t.readSummary(child)
		}
		return nil
	})
}

var trxOutcomes = map[string]driver.Status{
	"Passed": driver.Passed, "PassedButRunAborted": driver.Passed,
	"Failed": driver.Failed, "Error": driver.Failed,
	"NotExecuted": driver.Skipped, "NotRunnable": driver.Skipped, "Inconclusive": driver.Skipped, "Pending": driver.Skipped, "Warning": driver.Skipped,
}

func (t *trx) readResult(element xml.StartElement) error {
	outcome := attribute(element, "outcome")
	test := driver.Test{Status: trxOutcomes[outcome], Overran: outcome == "Timeout", Duration: clock(attribute(element, "duration"))}
	display := qualify("", attribute(element, "testName"))
	before := len(t.Tests)
	var said trxOutput
	var found []driver.Match
	err := t.doc.children(func(child xml.StartElement) error {
		switch child.Name.Local {
		case "InnerResults":
			return t.doc.children(t.readResult)
		case "Output":
			t.doc.seeker.Take()
			defer func() { found = t.doc.seeker.Take() }()
			return said.read(t.doc)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if outcome == "PassedButRunAborted" {
		t.Aborted = cmp.Or(t.Aborted, "the run was aborted after "+display)
	}
	if test.Status == driver.Failed && dotnetTimeoutWords.MatchString(said.message) {
		test.Status, test.Overran = driver.Open, true
	}
	if rows := t.Tests[before:]; len(rows) > 0 {
		explains := func(row Test) bool {
			return row.Status == test.Status && row.Overran == test.Overran || row.Overran && test.Status == driver.Failed
		}
		if test.Status == driver.Passed || slices.ContainsFunc(rows, explains) {
			return nil // it says no more than its data rows do
		}
		test.Parent = true
	}
	if test.Status == driver.Skipped {
		said.message = cmp.Or(said.message, said.printed) // where xUnit puts a skip's reason
	}
	if test.Status != driver.Passed {
		t.note(&test, "", said.message, said.trace)
	}
	if err := t.add(test, display); err != nil {
		return err
	}
	pending := trxPending{definition: bounded(attribute(element, "testId"), briefMessage), found: found}
	if test.Status == driver.Failed {
		pending.clues = new(cluesOf(said))
	}
	t.results = append(t.results, pending)
	return nil
}

type trxOutput struct{ message, trace, printed string }

func (o *trxOutput) read(doc *document) error {
	return doc.children(func(child xml.StartElement) (err error) {
		switch child.Name.Local {
		case "ErrorInfo":
			err = o.read(doc)
		case "Message":
			o.message, err = doc.text()
		case "StackTrace":
			o.trace, err = doc.text()
		case "StdOut":
			o.printed, err = doc.text()
		}
		return err
	})
}

func (t *trx) readDefinition(definition xml.StartElement) error {
	if len(t.defined) >= driver.MaxTests {
		return driver.ErrTooManyTests
	}
	return t.doc.each("TestMethod", func(element xml.StartElement) error {
		class, method := attribute(element, "className"), attribute(element, "name")
		if strings.Contains(class, ", Version=") { // older writers add the assembly
			class, _, _ = strings.Cut(class, ",")
		}
		method = strings.Replace(strings.TrimPrefix(method, class+"."), " (", "(", 1) // MSTest sets a row's arguments apart
		t.defined[bounded(attribute(definition, "id"), briefMessage)] = trxDefinition{
			class: qualify("", class), method: qualify("", method), xunit: strings.Contains(attribute(element, "adapterTypeName"), "xunit"),
		}
		return nil
	})
}

func (t *trx) readSummary(summary xml.StartElement) error {
	err := t.doc.children(func(child xml.StartElement) error {
		switch child.Name.Local {
		case "Counters":
			// Microsoft.Testing.Platform writes a timeout as Failed: only this counter tells.
			if count := strings.TrimLeft(attribute(child, "timeout"), "0"); count != "" {
				t.TimedOut = cmp.Or(t.TimedOut, fmt.Sprintf("the report counts %s of its tests as timed out", bounded(count, briefMessage)))
			}
			if strings.TrimLeft(attribute(child, "aborted"), "0") != "" {
				t.Aborted = cmp.Or(t.Aborted, "the report counts some of its tests as aborted")
			}
		case "RunInfos":
			return t.doc.children(t.readRunInfo)
		}
		return nil
	})
	switch outcome := attribute(summary, "outcome"); outcome {
	case "Timeout":
		t.TimedOut = cmp.Or(t.TimedOut, "the report says that the run timed out"+aside(t.runError))
	case "Aborted", "PassedButRunAborted", "Disconnected", "InProgress", "Error":
		t.Aborted = cmp.Or(t.Aborted, "the report gives the run's outcome as "+outcome+aside(t.runError))
	case "Failed":
		t.failedRun = true
	}
	return err
}

// readRunInfo goes by VSTest's own words, since xUnit logs each ordinary failure as an Error too.
func (t *trx) readRunInfo(info xml.StartElement) error {
	text, err := t.doc.text()
	switch {
	case strings.HasPrefix(text, "Data collector 'Blame' message: The specified inactivity time"),
		strings.HasPrefix(text, "Aborting test run: test run timeout"):
		t.TimedOut = cmp.Or(t.TimedOut, "VSTest stopped the run"+aside(text))
	case dotnetTimeoutWords.MatchString(text): // a limit on a class's or an assembly's clean-up belongs to no test
		t.TimedOut = cmp.Or(t.TimedOut, "a time limit fired outside the tests"+aside(text))
	case strings.HasPrefix(text, "The active test run was aborted"),
		strings.HasPrefix(text, "Testhost process"),
		strings.HasPrefix(text, "An exception occurred while invoking executor"),
		strings.HasPrefix(text, "[xUnit.net ") && strings.Contains(aside(text), "Catastrophic failure"):
		t.Aborted = cmp.Or(t.Aborted, "the run was aborted"+aside(text))
	}
	if fixture := nunitFixture.FindStringSubmatch(text); fixture != nil {
		t.named = append(t.named, qualify("", fixture[1]))
	}
	if attribute(info, "outcome") == "Error" {
		t.runError = cmp.Or(t.runError, text)
	}
	return err
}

func (t *trx) settle() {
	anyFailed := false
	for i, result := range t.results {
		test, definition := &t.Tests[len(t.Tests)-len(t.results)+i], t.defined[result.definition]
		defined := qualify(definition.class, definition.method)
		name := cmp.Or(defined, test.Display, "a test with no name")
		if at := strings.IndexByte(test.Display, '('); at >= 0 && defined != "" && !strings.HasSuffix(name, ")") {
			name += test.Display[at:] // a data row's arguments
		}
		test.Name, test.InTRX = name, true
		if result.clues != nil {
			t.noteFixture(test.Test, definition, *result.clues)
		}
		t.noteEnding(test.Test, result.found)
		anyFailed = anyFailed || test.Status == driver.Failed || test.Overran
	}
	for _, name := range t.named {
		t.addFixture(driver.Test{Name: name, Status: driver.Failed, Parent: true, Message: "its one-time set-up or clean-up failed"})
	}
	if t.failedRun && !anyFailed && t.named == nil && t.runError != "" {
		t.Aborted = cmp.Or(t.Aborted, "the run failed outside its tests"+aside(t.runError))
	}
}

// noteFixture adds the fixture whose failure was put on the test, if there is one.
func (t *trx) noteFixture(test driver.Test, definition trxDefinition, c clues) {
	owner := c.blame(definition)
	if c.oneTime {
		owner = SharedFixture
		if slices.Contains(t.named, definition.class) {
			owner = definition.class
		}
	}
	if owner != "" {
		t.addFixture(FailureOf(owner, test))
	}
}

// readSequence reads the file in which VSTest's blame collector names the tests that a hang or a
// crash cut off. The TRX file leaves them out.
func (r *Report) readSequence(doc *document) error {
	return doc.each("Test", func(element xml.StartElement) error {
		name := qualify("", attribute(element, "Name"))
		if !strings.EqualFold(attribute(element, "Completed"), "false") || r.sequenced[name] {
			return nil
		}
		if r.sequenced == nil {
			r.sequenced = map[string]bool{}
		}
		r.sequenced[name] = true // VSTest leaves two copies of the file
		return r.add(driver.Test{Name: name}, "")
	})
}

// clock reads hh:mm:ss.fffffff.
func clock(text string) time.Duration {
	duration, _ := time.ParseDuration(strings.Replace(strings.Replace(text, ":", "h", 1), ":", "m", 1) + "s")
	return max(duration, 0)
}
