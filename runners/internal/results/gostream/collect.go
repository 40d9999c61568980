// Package gostream reads what Go's tests print, from a test binary's log or from `go test -json`, in flat memory.
package gostream

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gotest.tools/gotestsum/testjson"

	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

// maxNameBytes bounds all the names in one attempt.
const maxNameBytes = 32 << 20

// collector turns Go's test events into a Report. Unlike gotestsum's Execution it keeps no output and
// never invents a result for a test that did not finish.
type collector struct {
	locator    *locator
	request    driver.Request
	wanted     textWanted // the text that this reading keeps
	wantedNext textWanted // the text that it shows to be worth a second reading

	matches         []driver.Match
	runs            []*packageRun
	tests           []*testState
	byName          map[testKey]*testState
	nameBytes       int
	transcriptCount int // of the tests whose text is held
	tooMany         bool
}

type testKey struct{ pkg, name string }

// textWanted is the text that a report needs.
type textWanted struct {
	tests  map[testKey]bool // those that failed or skipped, and their parents
	broken bool             // a run did not finish
}

// testState sums up every repetition of a test, so that -count and -cpu add no results.
type testState struct {
	driver.Test
	run         *packageRun // the last in which it started
	parent      *testState
	running     bool
	paused      bool
	childFailed bool   // in this repetition
	ownMessages uint64 // the digest of its messages, where it failed with a child and may have failed by itself too

	active         bool // running and not paused
	activeChildren int
	overlapsBefore int  // the run's overlaps when it last became active
	overlapped     bool // in this repetition, it was active beside a test that is neither above nor beneath it
}

// packageRun is one run of one package's test binary.
type packageRun struct {
	collector   *collector
	pkg         string
	current     *testState                 // whose output comes next
	transcripts map[*testState]*transcript // of the running tests whose text is wanted
	pending     textState
	seeker      *seek.Seeker // is given one message, or one run of printed lines, at a time
	ending      ending
	active      int // tests
	overlaps    int // the times that a test became active beside another

	open     int
	failed   bool // a test did
	finished bool // the closing PASS or FAIL came
	damage   string

	ended    bool // exitCode is known
	exitCode int
	stopped  bool // by confrun
}

// collect calls read once or twice, to feed a collector the same output. The first reading takes only the
// frames, at the speed of the disk. The second, if a test or a run did not pass, takes the text that explains it.
func collect(project Project, request driver.Request, read func(*collector) (driver.Report, error)) (driver.Report, error) {
	for wanted, second := (textWanted{}), false; ; second = true {
		c := &collector{
			locator: newLocator(project), request: request, byName: map[testKey]*testState{},
			wanted: wanted, wantedNext: textWanted{tests: map[testKey]bool{}},
		}
		report, err := read(c)
		if err != nil {
			return driver.Report{}, err
		}
		for _, run := range c.runs {
			run.endText()
			c.wantedNext.broken = c.wantedNext.broken || !run.finished || !run.ended
		}
		if wanted = c.wantedNext; second || !wanted.broken && len(wanted.tests) == 0 {
			return c.keepContradictions(c.report(report)), nil
		}
	}
}

func (c *collector) start(pkg string) *packageRun {
	run := &packageRun{collector: c, pkg: pkg, transcripts: map[*testState]*transcript{}, seeker: seek.New(c.request.Sought), ending: newEnding()}
	c.runs = append(c.runs, run)
	return run
}

func (r *packageRun) frame(event testjson.TestEvent, _ []byte) {
	r.endText()
	if event.Action != actionName {
		r.ending.continues()
	}
	test := r.collector.byName[testKey{r.pkg, event.Test}]
	if event.Action == testjson.ActionRun {
		test = r.begin(event.Test, test)
	}
	r.current = test
	switch {
	case event.Action == actionFinish:
		r.finished = r.open == 0
	case test == nil && event.Action.IsTerminal() && !r.collector.tooMany:
		r.damage = cmp.Or(r.damage, "part of the output is missing: "+event.Test+" has a result and no start")
	case test == nil:
	case event.Action == testjson.ActionPause, event.Action == testjson.ActionCont:
		test.paused = event.Action == testjson.ActionPause
		test.setActive(test.running && !test.paused)
	case event.Action.IsTerminal():
		r.end(test, event)
	}
}

func (r *packageRun) begin(name string, test *testState) *testState {
	c := r.collector
	r.finished = false
	r.ending.testStarts()
	if test == nil {
		if c.nameBytes += len(name); len(c.tests) == driver.MaxTests || c.nameBytes > maxNameBytes {
			c.tooMany = true
			return nil
		}
		test = &testState{Test: driver.Test{Name: name, Package: r.pkg}}
		c.tests, c.byName[testKey{r.pkg, name}] = append(c.tests, test), test
	}
	if test.Status == driver.Failed && test.run != r {
		// A wrapper such as gotestsum --rerun-fails runs the binary again for its failures.
		test.Status, test.Retried = driver.Open, true
	}
	if !test.running || test.run != r {
		r.open++
	}
	test.setActive(false)
	test.run, test.running, test.paused, test.childFailed, test.overlapped = r, true, false, false, false
	// A name may hold "/", so the parent is the nearest prefix that is running and can have started it.
	for prefix := name; test.parent == nil && strings.Contains(prefix, "/"); {
		prefix = prefix[:strings.LastIndexByte(prefix, '/')]
		if parent := c.byName[testKey{r.pkg, prefix}]; parent != nil && parent.running && !parent.paused {
			test.parent, parent.Parent = parent, true
		}
	}
	test.setActive(true)
	if c.wanted.tests[testKey{r.pkg, name}] {
		r.transcripts[test] = c.newTranscript(test)
	}
	return test
}

func (t *testState) setActive(active bool) {
	if t.active == active {
		return
	}
	r, step := t.run, -1
	if t.active = active; active {
		step, t.overlapsBefore = 1, r.overlaps
	}
	if r.active += step; t.parent != nil {
		t.parent.activeChildren += step
	}
	lineage := 0
	for above := t; above != nil; above = above.parent {
		lineage++
	}
	if active && r.active > lineage {
		r.overlaps++
	}
	t.overlapped = t.overlapped || r.overlaps != t.overlapsBefore
}

func (r *packageRun) end(test *testState, event testjson.TestEvent) {
	if test.running {
		r.open--
	}
	test.running = false
	test.setActive(false)
	test.Duration = max(test.Duration, time.Duration(event.Elapsed*float64(time.Second)))
	said := r.transcripts[test]
	delete(r.transcripts, test)

	status := driver.Passed
	// What a parent said may explain its child's skip, though Go passes the parent.
	for above := test; above != nil && event.Action != testjson.ActionPass; above = above.parent {
		r.collector.wantedNext.tests[testKey{r.pkg, above.Name}] = true
	}
	if said != nil && r.collector.wantedNext.tests[testKey{r.pkg, test.Name}] {
		r.collector.matches = append(r.collector.matches, seek.Of(test.Name, said.matches)...)
	}
	switch event.Action {
	case testjson.ActionSkip:
		status = driver.Skipped
	case testjson.ActionFail:
		r.failed = true
		if test.parent != nil {
			test.parent.childFailed = true
		}
		// Go fails a parent with its child, so only a known error of its own shows that it failed by itself.
		if !test.childFailed || said != nil && said.hasError {
			status = driver.Failed
		} else if said != nil {
			test.ownMessages = cmp.Or(test.ownMessages, said.gist.Messages())
		}
	default:
	}
	describes := severity[status] > severity[test.Status] && status != driver.Passed
	if severity[status] > severity[test.Status] {
		test.Status = status
	}
	switch {
	case said == nil:
	case describes:
		said.describe(test, r.collector.locator)
	case len(said.matches) == 0:
		r.collector.transcriptCount--
	}
}

var severity = [...]int{driver.Open: 0, driver.Passed: 1, driver.Skipped: 2, driver.Failed: 3}

// report adds the tests, and what the output shows of how each run ended, to what the caller knows.
func (c *collector) report(report driver.Report) driver.Report {
	report.OpenKnown, report.Matches = true, seek.Distinct(c.matches)
	var besideFailures string // explains less than the output of a run that ended in some other way
	if c.tooMany {
		report.OpenKnown = false
		report.Crashed = cmp.Or(report.Crashed, fmt.Sprintf(
			"the run has more than the limit of %d tests, or of %d MiB of names: split the class", driver.MaxTests, maxNameBytes>>20))
	}
	for _, run := range c.runs {
		switch {
		case run.finished && run.ended || run.stopped:
			report.Crashed = cmp.Or(report.Crashed, run.damage)
		case run.ending.alarmRang:
			report.TimedOut = cmp.Or(report.TimedOut, "go test's own alarm rang: "+run.ending.alarm)
		default:
			report.Crashed = cmp.Or(report.Crashed, run.damage, run.crashReason())
		}
		report.ExitCode = cmp.Or(report.ExitCode, run.exitCode)
		if run.finished && run.failed {
			besideFailures = cmp.Or(besideFailures, run.output())
		} else if report.Output == "" {
			report.Output = run.output()
		}
	}
	report.Output = cmp.Or(report.Output, besideFailures)

	waiting := map[*testState]bool{} // parents of open tests
	for _, test := range c.tests {
		if test.running {
			waiting[test.parent] = true
		}
	}
	report.Tests = make([]driver.Test, len(c.tests))
	for i, test := range c.tests {
		switch {
		case waiting[test]:
			test.Status = cmp.Or(test.Status, driver.Passed)
		case test.running:
			test.Status = driver.Open
		}
		test.Retried = test.Retried && test.Status == driver.Passed
		if test.Status == driver.Failed && test.Message == "" {
			test.Message = "it failed without a message"
		}
		// A child's deferral must not hide an error that its parent gains later.
		for above := test.parent; above != nil; above = above.parent {
			test.Gist = gist.With(test.Gist, above.ownMessages)
		}
		test.MayHaveFailed = test.ownMessages != 0 && test.Status == driver.Passed
		report.Tests[i] = test.Test
	}
	report.Crashed = logs.Clean(report.Crashed, driver.MaxMessage)
	return report
}

// keepContradictions stops one package's failure from hiding that another's exit code contradicts
// its own results.
func (c *collector) keepContradictions(report driver.Report) driver.Report {
	anyFailed := slices.ContainsFunc(c.runs, func(run *packageRun) bool { return run.failed })
	for _, run := range c.runs {
		switch {
		case !run.finished || !run.ended || !anyFailed:
		case run.failed && run.exitCode == 0:
			report.ExitCode = 0
		case !run.failed && run.exitCode != 0:
			report.Tests = append(report.Tests, driver.Test{
				Name: "(package) " + run.pkg, Status: driver.Failed, Parent: true,
				Message: fmt.Sprintf("no test failed, yet it exited %d", run.exitCode),
			})
		}
	}
	return report
}

func (r *packageRun) crashReason() string {
	if !r.ended {
		return "the results of " + r.pkg + " are cut off"
	}
	if message := r.ending.crash; message != "" {
		if at := r.ending.crashLocation; at.inProject {
			message += fmt.Sprintf(" (%s:%d)", at.file, at.line)
		}
		return "the test process of " + r.pkg + " died: " + message
	}
	sentence := fmt.Sprintf("the test process of %s exited %d before its tests finished", r.pkg, r.exitCode)
	if last := logs.Clean(strings.TrimSpace(string(r.ending.lastLine)), driver.MaxMessage/4); last != "" {
		sentence += "; its last words: " + last
	}
	return sentence
}
