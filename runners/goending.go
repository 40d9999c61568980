package runners

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/confrun/confrun/logs"
)

// The two parts of a Report's Output: what explains the ending, and what led up to it.
const (
	goMainOutput = 1400
	goLeadOutput = 560
)

// goEnding is what a test binary says of how it ended: panics, its alarm, and its words outside any test.
type goEnding struct {
	before, after logs.Ends // outside any test: before the newest one started, and since
	recent        []byte    // the end of all text, up to a dump
	dump          []byte    // the start of a panic's or a signal's report, unless a frame came after it
	lastLine      []byte

	crash      string
	crashPlace goPlace // the first frame of its stack that lies in the project
	alarm      string  // what the newest panic said, if it claimed to be the alarm of -test.timeout
	alarmRang  bool    // the alarm's own goroutine was on the stack after it
}

func newGoEnding() goEnding {
	return goEnding{before: logs.Ends{Limit: goLeadOutput}, after: logs.Ends{Limit: goMainOutput}}
}

func (e *goEnding) testStarts() {
	if e.after.Len() > 0 {
		e.before.Add([]byte(e.after.String() + "\n"))
		e.after = logs.Ends{Limit: goMainOutput}
	}
}

// goDumpStarts are the runtime's first words when it ends a process, and those of package flag.
var goDumpStarts = [...]string{"panic: ", "fatal error: ", "flag provided but not defined", "SIGQUIT: "}

// notice sees every line of a run that did not finish.
func (e *goEnding) notice(line []byte, places *goPlaces) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	e.lastLine = append(e.lastLine[:0], line[:min(len(line), maxMessage)]...)
	startsDump := slices.ContainsFunc(goDumpStarts[:], func(start string) bool { return bytes.HasPrefix(line, []byte(start)) })
	switch {
	case !startsDump && len(e.dump) == 0:
		e.remember(append(e.lastLine, '\n'))
	case len(e.dump) <= goMainOutput:
		e.dump = append(append(e.dump, e.lastLine...), '\n')
	}
	switch {
	case startsDump:
		e.crash, e.crashPlace = logs.Clean(string(e.lastLine), maxMessage/2), goPlace{}
		if strings.HasPrefix(e.crash, "panic: test timed out after ") {
			e.alarm = strings.TrimPrefix(e.crash, "panic: ")
		}
	case bytes.HasPrefix(line, []byte("testing.(*M).startAlarm.")):
		e.alarm, e.alarmRang = cmp.Or(e.alarm, "test timed out"), true
	case e.crash != "" && !e.crashPlace.inProject && line[0] == '\t':
		if file, number, _ := goCutPlace(line[1:]); file != nil {
			e.crashPlace = places.place(file, number)
		}
	}
}

func (e *goEnding) remember(text []byte) {
	if len(e.recent) > 4*goMainOutput {
		e.recent = append(e.recent[:0], e.recent[len(e.recent)-2*goMainOutput:]...)
	}
	e.recent = append(e.recent, text...)
}

// goesOn is told of each frame: what looked like a dump before it was only text.
func (e *goEnding) goesOn() {
	e.remember(e.dump)
	e.dump = e.dump[:0]
}

// output gives what explains the ending of a run, or nothing.
func (r *goRun) output() string {
	e := &r.ending
	var lead, main string
	switch {
	case !r.finished && len(e.dump) > 0:
		lead, main = goLastLines(e.recent, goLeadOutput), logs.Clean(string(e.dump), goMainOutput)
	case !r.finished:
		main = goLastLines(e.recent, goMainOutput)
	case r.failed:
		main = e.after.String()
	case r.exitCode != 0 || r.stopped:
		lead, main = e.before.String(), e.after.String()
	}
	return r.fold.places.relative(strings.TrimSpace(lead + "\n" + main))
}

// goLastLines gives the end of a text as plain text, from the start of a line if one is there.
func goLastLines(text []byte, limit int) string {
	plain := strings.TrimSpace(logs.Clean(string(text), 3*len(text)))
	if len(plain) <= limit {
		return plain
	}
	plain = strings.ToValidUTF8(plain[len(plain)-limit:], "")
	return "…" + plain[max(0, strings.IndexByte(plain, '\n')):]
}
