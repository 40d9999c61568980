package runners

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"gotest.tools/gotestsum/testjson"

	"github.com/confrun/confrun/internal/record/gist"
	"github.com/confrun/confrun/logs"
)

// goMaxNameBytes bounds all the names in one attempt.
const goMaxNameBytes = 32 << 20

// goFold turns Go's test events into a Report. Unlike gotestsum's Execution it keeps no output and
// never invents a result for a test that did not finish.
type goFold struct {
	places  *goPlaces
	seekers []goSeeker
	secrets *logs.Redactor
	heed    goHeed // what this reading listens to
	toHeed  goHeed // what it shows to be worth a second one

	matches   []Match
	matched   map[goMatched]bool
	runs      []*goRun
	tests     []*goTest
	byName    map[goKey]*goTest
	nameBytes int
	talkers   int // tests that hold messages
	tooMany   bool
}

type goKey struct{ pkg, name string }

type goMatched struct {
	test    string
	pattern *regexp.Regexp
}

// goHeed is the text that a report needs.
type goHeed struct {
	tests  map[goKey]bool // those that failed or skipped
	broken bool           // a run did not finish
}

// goTest sums up every repetition of a test, so that -count and -cpu add no results.
type goTest struct {
	Test
	run         *goRun // the last in which it started
	parent      *goTest
	running     bool
	paused      bool
	childFailed bool   // in this repetition
	besideChild uint64 // the digest of its messages, where it failed with a child and may have failed by itself too

	active         bool // running and not paused
	activeChildren int
	crowdsBefore   int  // the run's crowds when it last became active
	crowded        bool // in this repetition, it was active beside a test that is neither above nor beneath it
}

// goRun is one run of one package's test binary.
type goRun struct {
	fold    *goFold
	pkg     string
	current *goTest             // whose output comes next
	heard   map[*goTest]*goSaid // the running tests whose words are needed
	pending goText
	ending  goEnding
	active  int // tests
	crowds  int // the times that a test became active beside another

	open     int
	failed   bool // a test did
	finished bool // the closing PASS or FAIL came
	damage   string

	ended    bool // exitCode is known
	exitCode int
	stopped  bool // by confrun
}

// goRead has read feed a fold with the same output once or twice. The first reading takes only the frames,
// at the speed of the disk. The second, if a test or a run did not pass, takes the text that explains it.
func goRead(places *goPlaces, request Request, read func(*goFold) (Report, error)) (Report, error) {
	once := func(heed goHeed) (*goFold, Report, error) {
		fold := &goFold{
			places: places, seekers: newGoSeekers(request.Sought), secrets: request.Secrets, heed: heed,
			toHeed: goHeed{tests: map[goKey]bool{}}, byName: map[goKey]*goTest{}, matched: map[goMatched]bool{},
		}
		report, err := read(fold)
		for _, run := range fold.runs {
			run.endText()
			fold.toHeed.broken = fold.toHeed.broken || !run.finished || !run.ended
		}
		return fold, report, err
	}
	fold, report, err := once(goHeed{})
	if err == nil && (fold.toHeed.broken || len(fold.toHeed.tests) > 0) {
		fold, report, err = once(fold.toHeed)
	}
	if err != nil {
		return Report{}, err
	}
	return fold.keepContradictions(fold.report(report)), nil
}

func (f *goFold) start(pkg string) *goRun {
	run := &goRun{fold: f, pkg: pkg, heard: map[*goTest]*goSaid{}, ending: newGoEnding()}
	f.runs = append(f.runs, run)
	return run
}

func (r *goRun) frame(event testjson.TestEvent, _ []byte) {
	r.endText()
	if event.Action != goActionName {
		r.ending.goesOn()
	}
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
		test.setActive(test.running && !test.paused)
	case event.Action.IsTerminal():
		r.end(test, event)
	}
}

func (r *goRun) begin(name string, test *goTest) *goTest {
	f := r.fold
	r.finished = false
	r.ending.testStarts()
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
	test.setActive(false)
	test.run, test.running, test.paused, test.childFailed, test.crowded = r, true, false, false, false
	// A name may hold "/", so the parent is the nearest prefix that is running and can have started it.
	for prefix := name; test.parent == nil && strings.Contains(prefix, "/"); {
		prefix = prefix[:strings.LastIndexByte(prefix, '/')]
		if parent := f.byName[goKey{r.pkg, prefix}]; parent != nil && parent.running && !parent.paused {
			test.parent, parent.Parent = parent, true
		}
	}
	test.setActive(true)
	if f.heed.tests[goKey{r.pkg, name}] {
		r.heard[test] = f.newSaid(test)
	}
	return test
}

func (t *goTest) setActive(active bool) {
	if t.active == active {
		return
	}
	r, step := t.run, -1
	if t.active = active; active {
		step, t.crowdsBefore = 1, r.crowds
	}
	if r.active += step; t.parent != nil {
		t.parent.activeChildren += step
	}
	lineage := 0
	for above := t; above != nil; above = above.parent {
		lineage++
	}
	if active && r.active > lineage {
		r.crowds++
	}
	t.crowded = t.crowded || r.crowds != t.crowdsBefore
}

func (r *goRun) end(test *goTest, event testjson.TestEvent) {
	if test.running {
		r.open--
	}
	test.running = false
	test.setActive(false)
	test.Duration = max(test.Duration, time.Duration(event.Elapsed*float64(time.Second)))
	said := r.heard[test]
	delete(r.heard, test)

	status := Passed
	if event.Action != testjson.ActionPass {
		r.fold.toHeed.tests[goKey{r.pkg, test.Name}] = true
	}
	switch event.Action {
	case testjson.ActionSkip:
		status = Skipped
	case testjson.ActionFail:
		r.failed = true
		if test.parent != nil {
			test.parent.childFailed = true
		}
		// Go fails a parent with its child, so only a known error of its own shows that it failed by itself.
		if !test.childFailed || said != nil && said.erred {
			status = Failed
		} else if said != nil {
			test.besideChild = cmp.Or(test.besideChild, said.gist.Messages())
		}
		r.fold.addMatches(test.Name, said)
	default:
	}
	describes := goSeverity[status] > goSeverity[test.Status] && status != Passed
	if goSeverity[status] > goSeverity[test.Status] {
		test.Status = status
	}
	switch {
	case said == nil:
	case describes:
		said.describe(test, r.fold.places)
	case len(said.matches) == 0:
		r.fold.talkers--
	}
}

func (f *goFold) addMatches(test string, said *goSaid) {
	if said == nil {
		return
	}
	for _, seeker := range f.seekers {
		if text, found := said.matches[seeker.pattern]; found && !f.matched[goMatched{test, seeker.pattern}] {
			f.matched[goMatched{test, seeker.pattern}] = true
			f.matches = append(f.matches, Match{Test: test, Pattern: seeker.pattern, Said: f.places.relative(text)})
		}
	}
}

var goSeverity = [...]int{Open: 0, Passed: 1, Skipped: 2, Failed: 3}

// report adds the tests, and what the output shows of how each run ended, to what the caller knows.
func (f *goFold) report(report Report) Report {
	report.OpenKnown, report.Matches = true, f.matches
	var besideFailures string // explains less than the output of a run that ended in some other way
	if f.tooMany {
		report.OpenKnown = false
		report.Crashed = cmp.Or(report.Crashed, fmt.Sprintf(
			"the run has more than the limit of %d tests, or of %d MiB of names: split the class", maxTests, goMaxNameBytes>>20))
	}
	for _, run := range f.runs {
		switch {
		case run.finished && run.ended || run.stopped:
			report.Crashed = cmp.Or(report.Crashed, run.damage)
		case run.ending.alarmRang:
			report.TimedOut = cmp.Or(report.TimedOut, "go test's own alarm rang: "+run.ending.alarm)
		default:
			report.Crashed = cmp.Or(report.Crashed, run.damage, run.howItBroke())
		}
		report.ExitCode = cmp.Or(report.ExitCode, run.exitCode)
		if run.finished && run.failed {
			besideFailures = cmp.Or(besideFailures, run.output())
		} else if report.Output == "" {
			report.Output = run.output()
		}
	}
	report.Output = cmp.Or(report.Output, besideFailures)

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
		// A child's deferral must not hide an error that its parent gains later.
		for above := test.parent; above != nil; above = above.parent {
			test.Gist = gist.With(test.Gist, above.besideChild)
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
	if message := r.ending.crash; message != "" {
		if place := r.ending.crashPlace; place.inProject {
			message += fmt.Sprintf(" (%s:%d)", place.file, place.line)
		}
		return "the test process of " + r.pkg + " died: " + message
	}
	sentence := fmt.Sprintf("the test process of %s exited %d before its tests finished", r.pkg, r.exitCode)
	if last := logs.Clean(strings.TrimSpace(string(r.ending.lastLine)), maxMessage/4); last != "" {
		sentence += "; its last words: " + last
	}
	return sentence
}
