package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/logs"
)

const (
	heartbeatEvery = 30 * time.Second
	redrawEvery    = 125 * time.Millisecond
)

// activity is something under way: a build, a stack's start or an attempt.
type activity struct {
	what   string
	since  time.Time
	budget time.Duration
}

// Progress shows what a run is doing: redrawn in place on a terminal, and as plain lines elsewhere.
type Progress struct {
	out  io.Writer
	size func() (width, height int) // nil off a terminal

	mu          sync.Mutex
	activities  []activity
	done, total int
	began       time.Time
	drawn       []int    // the widths of the live view's lines
	troubled    []string // the units of which Trouble has told
	stop        func()
}

// NewProgress starts showing a run of total units. size is nil unless out is a terminal.
func NewProgress(out io.Writer, size func() (width, height int), total int) *Progress {
	p := &Progress{out: out, size: size, total: total, began: time.Now()}
	every, tick := heartbeatEvery, p.heartbeat
	if size != nil {
		every, tick = redrawEvery, p.redraw
	}
	quit, stopped := make(chan struct{}), make(chan struct{})
	p.stop = func() { close(quit); <-stopped }
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				p.mu.Lock()
				tick(now)
				p.mu.Unlock()
			case <-quit:
				return
			}
		}
	}()
	return p
}

// Close takes the live view off the screen.
func (p *Progress) Close() {
	p.stop()
	p.Above(func() {})
}

// Above lets write print lines that stay, without tearing the live view.
func (p *Progress) Above(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprint(p.out, p.erase())
	write()
}

// Event takes in one step of the run.
func (p *Progress) Event(event schedule.Event) {
	const longestNotice = 2 << 10
	p.mu.Lock()
	defer p.mu.Unlock()
	say := func(text string) {
		text = strings.ReplaceAll(logs.Clean(text, longestNotice), "\n", "\n      | ")
		fmt.Fprint(p.out, p.erase()+"confrun: "+safe.Inert(text)+"\n")
	}
	switch event.Step {
	case schedule.Notice:
		if event.Name != "" {
			event.Message = "stack " + event.Name + ": " + event.Message
		}
		say(event.Message)
	case schedule.BuildStarted:
		p.activities = append(p.activities, activity{what: "building " + event.Name, since: event.At})
	case schedule.BuildEnded:
		p.end("building " + event.Name)
	case schedule.StackStarting:
		p.activities = append(p.activities, activity{what: "starting " + event.Name, since: event.At})
	case schedule.StackReady:
		if since := p.end("starting " + event.Name); p.size == nil {
			say(fmt.Sprintf("stack %s is ready (%s)", event.Name, Duration(event.At.Sub(since))))
		}
	case schedule.StackFailed, schedule.StackAbandoned:
		p.end("starting " + event.Name)
	case schedule.AttemptStarted:
		p.activities = append(p.activities, activity{event.Unit.ID, event.At, event.Unit.Budget})
		if event.Message != "" && p.size == nil {
			say(fmt.Sprintf("running %s %s again, %s", event.Unit.ID, strings.Join(event.Unit.BehaviourIDs(), ", "), event.Message))
		}
	case schedule.AttemptEnded:
		p.end(event.Unit.ID)
	case schedule.Recorded:
	case schedule.UnitEnded:
		p.done++
	}
}

// Trouble tells at once of an attempt's timeout or first failure. It does so once for a unit, and only for the first few.
func (p *Progress) Trouble(record *attempt.Record) {
	const mostUnits, longest = 10, 400
	news := record.Faults.TimedOut
	for _, tally := range record.Tallies() {
		if news == "" && tally != &record.Siblings && tally.Failures() > 0 {
			news = tally.Failure.String()
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if news != "" && len(p.troubled) < mostUnits && !slices.Contains(p.troubled, record.Unit) {
		p.troubled = append(p.troubled, record.Unit)
		fmt.Fprintln(p.out, p.erase()+safe.Line("confrun: so far in "+record.Unit+": "+news, longest))
	}
}

func (p *Progress) end(what string) time.Time {
	i := slices.IndexFunc(p.activities, func(a activity) bool { return a.what == what })
	since := p.activities[i].since
	p.activities = slices.Delete(p.activities, i, i+1)
	return since
}

func (p *Progress) heartbeat(now time.Time) {
	const named, longestLine = 4, 1 << 10
	var parts []string
	for _, a := range p.activities[:min(named, len(p.activities))] {
		parts = append(parts, a.what+" "+a.clock(now))
	}
	if more := len(p.activities) - named; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	line := fmt.Sprintf("confrun: %d of %s done; %s", p.done, plural(p.total, "unit"), strings.Join(parts, ", "))
	fmt.Fprintln(p.out, safe.Inert(logs.Clean(strings.TrimSuffix(line, "; "), longestLine)))
}

func (a activity) clock(now time.Time) string {
	elapsed := Duration(now.Sub(a.since).Truncate(time.Second))
	if a.budget == 0 {
		return elapsed
	}
	return elapsed + " of " + Duration(a.budget)
}
