package gostream

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
)

// The two parts of a Report's Output: what explains the ending, and what led up to it.
const (
	mainOutput = 1400
	leadOutput = 560
)

// ending is what a test binary says of how it ended: panics, its alarm, and its words outside any test.
type ending struct {
	before, after logs.Ends // outside any test: before the newest one started, and since
	recent        logs.Ends // all text, up to a dump
	dump          []byte    // the start of a panic's or a signal's report, unless a frame came after it
	lastLine      []byte

	crash         string
	crashLocation location // the first frame of its stack that lies in the project
	alarm         string   // what the newest panic said, if it claimed to be the alarm of -test.timeout
	alarmRang     bool     // the alarm's own goroutine was on the stack after it
}

func newEnding() ending {
	return ending{before: logs.Ends{Limit: leadOutput}, after: logs.Ends{Limit: mainOutput}, recent: logs.Ends{Limit: 2 * mainOutput}}
}

func (e *ending) testStarts() {
	if e.after.Len() > 0 {
		e.before.Add([]byte(e.after.String() + "\n"))
		e.after = logs.Ends{Limit: mainOutput}
	}
}

// dumpStarts are the runtime's first words when it ends a process, and those of package flag.
var dumpStarts = [...]string{"panic: ", "fatal error: ", "flag provided but not defined", "SIGQUIT: "}

// notice sees every line of a run that did not finish.
func (e *ending) notice(line []byte, files *locator) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	e.lastLine = append(e.lastLine[:0], line[:min(len(line), driver.MaxMessage)]...)
	startsDump := slices.ContainsFunc(dumpStarts[:], func(start string) bool { return bytes.HasPrefix(line, []byte(start)) })
	switch {
	case !startsDump && len(e.dump) == 0:
		e.recent.Add(append(e.lastLine, '\n'))
	case len(e.dump) <= mainOutput:
		e.dump = append(append(e.dump, e.lastLine...), '\n')
	}
	switch {
	case startsDump:
		e.crash, e.crashLocation = logs.Clean(string(e.lastLine), driver.MaxMessage/2), location{}
		if strings.HasPrefix(e.crash, "panic: test timed out after ") {
			e.alarm = strings.TrimPrefix(e.crash, "panic: ")
		}
	case bytes.HasPrefix(line, []byte("testing.(*M).startAlarm.")):
		e.alarm, e.alarmRang = cmp.Or(e.alarm, "test timed out"), true
	case e.crash != "" && !e.crashLocation.inProject && line[0] == '\t':
		if file, number, _ := cutLocation(line[1:]); file != nil {
			e.crashLocation = files.locate(file, number)
		}
	}
}

// continues is told of each frame: what looked like a dump before it was only text.
func (e *ending) continues() {
	e.recent.Add(e.dump)
	e.dump = e.dump[:0]
}

// output gives what explains the ending of a run, or nothing.
func (r *packageRun) output() string {
	e := &r.ending
	var lead, main string
	switch {
	case !r.finished && len(e.dump) > 0:
		lead, main = lastLines(e.recent.Raw(), leadOutput), logs.Clean(string(e.dump), mainOutput)
	case !r.finished:
		main = lastLines(e.recent.Raw(), mainOutput)
	case r.failed:
		main = e.after.String()
	case r.exitCode != 0 || r.stopped:
		lead, main = e.before.String(), e.after.String()
	}
	return r.collector.locator.relative(strings.TrimSpace(lead + "\n" + main))
}

// lastLines gives the end of a text as plain text, from the start of a line if one is there.
func lastLines(text []byte, limit int) string {
	plain := strings.TrimSpace(logs.Clean(string(text), 3*len(text)))
	if len(plain) <= limit {
		return plain
	}
	plain = strings.ToValidUTF8(plain[len(plain)-limit:], "")
	return "…" + plain[max(0, strings.IndexByte(plain, '\n')):]
}
