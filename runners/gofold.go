package runners

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"gotest.tools/gotestsum/testjson"

	"github.com/confrun/confrun/logs"
)

const (
	goMaxNameBytes = 32 << 20 // of all the names in one attempt
	// goFullMessages is how many tests may hold messages of full length at once. The rest get goShortMessage.
	goFullMessages = 1000
	goShortMessage = 120
)

// goFold turns Go's test events into a Report. Unlike gotestsum's Execution it keeps no output and
// never invents a result for a test that did not finish.
type goFold struct {
	sources   *goSources
	runs      []*goRun
	tests     []*goTest
	byName    map[goKey]*goTest
	nameBytes int
	talkers   int // tests that hold messages
	tooMany   bool
}

type goKey struct{ pkg, name string }

// goTest sums up every repetition of a test, so that -count and -cpu add no results.
type goTest struct {
	Test
	run         *goRun // the last in which it started
	parent      *goTest
	words       *goWords
	running     bool
	paused      bool
	childFailed bool // in this repetition
}

// goRun is one run of one package's test binary.
type goRun struct {
	fold    *goFold
	pkg     string
	current *goTest // whose output comes next
	stream  goStream

	open     int
	failed   bool // a test did
	finished bool // the closing PASS or FAIL came
	damage   string

	ended    bool // exitCode is known
	exitCode int
	stopped  bool // by confrun
}

func newGoFold(sources *goSources) *goFold {
	return &goFold{sources: sources, byName: map[goKey]*goTest{}}
}

func (f *goFold) start(pkg string) *goRun {
	run := &goRun{fold: f, pkg: pkg}
	f.runs = append(f.runs, run)
	return run
}

func (r *goRun) frame(event testjson.TestEvent, _ []byte) {
	test := r.fold.byName[goKey{r.pkg, event.Test}]
	if event.Action == testjson.ActionRun {
		test = r.begin(event.Test, test)
	}
	r.current = test
	switch {
	case event.Action == goActionFinish:
		r.finished = r.open == 0
	case test == nil && event.Action.IsTerminal() && !r.fold.tooMany:
		r.damage = cmp.Or(r.damage, "part of the output is missing: "+event.Test+" has a result and no start")
	case test == nil:
	case event.Action == testjson.ActionPause, event.Action == testjson.ActionCont:
		test.paused = event.Action == testjson.ActionPause
	case event.Action.IsTerminal():
		r.end(test, event)
	}
}

func (r *goRun) begin(name string, test *goTest) *goTest {
	f := r.fold
	r.finished = false
	if test == nil {
		if f.nameBytes += len(name); len(f.tests) == maxTests || f.nameBytes > goMaxNameBytes {
			f.tooMany = true
			return nil
		}
		test = &goTest{Test: Test{Name: name}}
		f.tests, f.byName[goKey{r.pkg, name}] = append(f.tests, test), test
	}
	if test.Status == Failed && test.run != r {
		// A wrapper such as gotestsum --rerun-fails runs the binary again for its failures.
		test.Status, test.Retried = Open, true
	}
	if !test.running || test.run != r {
		r.open++
	}
	test.run, test.running, test.paused, test.childFailed = r, true, false, false
	// A name may hold "/", so the parent is the nearest prefix that is running and can have started it.
	for prefix := name; test.parent == nil && strings.Contains(prefix, "/"); {
		prefix = prefix[:strings.LastIndexByte(prefix, '/')]
		if parent := f.byName[goKey{r.pkg, prefix}]; parent != nil && parent.running && !parent.paused {
			test.parent, parent.Parent = parent, true
		}
	}
	return test
}

func (r *goRun) end(test *goTest, event testjson.TestEvent) {
	if test.running {
		r.open--
	}
	test.running = false
	test.Duration = max(test.Duration, time.Duration(event.Elapsed*float64(time.Second)))

	var status Status
	var note *goNote
	switch event.Action {
	case testjson.ActionSkip:
		status, note = Skipped, test.words.skipReason()
	case testjson.ActionFail:
		r.failed = true
		if test.parent != nil {
			test.parent.childFailed = true
		}
		// Go fails a parent with its child, so only an error of its own shows that it failed by itself.
		if first := test.words.firstError(); !test.childFailed || first.certain {
			status, note = Failed, first
		} else {
			status = Passed
		}
	default:
		status = Passed
	}
	if goSeverity[status] > goSeverity[test.Status] {
		test.Status = status
		if note != nil {
			test.File, test.Line, test.Message = note.resolve()
		}
	}
	if test.words != nil && note == nil {
		r.fold.talkers--
	}
	test.words = nil
}

var goSeverity = [...]int{Open: 0, Passed: 1, Skipped: 2, Failed: 3}

// report adds the tests, and what the output shows of how each run ended, to what the caller knows.
func (f *goFold) report(report Report) Report {
	report.OpenKnown = true
	if f.tooMany {
		report.OpenKnown = false
		report.Crashed = cmp.Or(report.Crashed, fmt.Sprintf(
			"the run has more than the limit of %d tests, or of %d MiB of names: split the class", maxTests, goMaxNameBytes>>20))
	}
	for _, run := range f.runs {
		switch {
		case run.finished && run.ended || run.stopped:
			report.Crashed = cmp.Or(report.Crashed, run.damage)
		case run.stream.alarmRang:
			report.TimedOut = cmp.Or(report.TimedOut, "go test's own alarm rang: "+run.stream.alarm)
		default:
			report.Crashed = cmp.Or(report.Crashed, run.damage, run.howItBroke())
		}
		report.ExitCode = cmp.Or(report.ExitCode, run.exitCode)
	}

	waiting := map[*goTest]bool{} // parents of open tests
	for _, test := range f.tests {
		if test.running {
			waiting[test.parent] = true
		}
	}
	report.Tests = make([]Test, len(f.tests))
	for i, test := range f.tests {
		switch {
		case waiting[test]:
			test.Status = cmp.Or(test.Status, Passed)
		case test.running:
			test.Status = Open
		}
		test.Retried = test.Retried && test.Status == Passed
		if test.Status == Failed && test.Message == "" {
			test.Message = "it failed without a message"
		}
		report.Tests[i] = test.Test
	}
	report.Crashed = logs.Clean(report.Crashed, maxMessage)
	return report
}

// keepContradictions stops one package's failure from hiding that another's exit code contradicts
// its own results.
func (f *goFold) keepContradictions(report Report) Report {
	anyFailed := false
	for _, run := range f.runs {
		anyFailed = anyFailed || run.failed
	}
	for _, run := range f.runs {
		switch {
		case !run.finished || !run.ended || !anyFailed:
		case run.failed && run.exitCode == 0:
			report.ExitCode = 0
		case !run.failed && run.exitCode != 0:
			report.Tests = append(report.Tests, Test{
				Name: "(package) " + run.pkg, Status: Failed, Parent: true,
				Message: fmt.Sprintf("no test failed, yet it exited %d", run.exitCode),
			})
		}
	}
	return report
}

func (r *goRun) howItBroke() string {
	if !r.ended {
		return "the results of " + r.pkg + " are cut off"
	}
	if r.stream.crash.rank != goNoNote {
		file, line, message := r.stream.crash.resolve()
		if file != "" {
			message += fmt.Sprintf(" (%s:%d)", file, line)
		}
		return "the test process of " + r.pkg + " died: " + message
	}
	sentence := fmt.Sprintf("the test process of %s exited %d before its tests finished", r.pkg, r.exitCode)
	if last := strings.TrimSpace(string(r.stream.lastLine)); last != "" {
		sentence += "; its last words: " + last
	}
	return sentence
}
