package gostream

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"gotest.tools/gotestsum/testjson"

	"github.com/confrun/confrun/internal/sys/decode"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
)

// longestEvent is far above what test2json writes: it splits output into pieces of 1 KiB.
const longestEvent = 1 << 20

// jsonEvent adds a field that gotestsum does not know.
type jsonEvent struct {
	testjson.TestEvent
	OutputType string // from Go 1.27 on
}

// eventReader follows the packages of a stream, whose events may be interleaved.
type eventReader struct {
	collector   *collector
	running     map[string]*packageRun
	buildOutput string
	damage      string
	report      driver.Report
}

// ReadEvents reads the output of go test -json, in flat memory. ExitCode is 1 if a package failed.
// Lines that are not events, such as the go command's own remarks, are passed over.
func ReadEvents(source io.ReaderAt, request driver.Request) (driver.Report, error) {
	return collect(Project{}, request, func(c *collector) (driver.Report, error) {
		events := eventReader{collector: c, running: map[string]*packageRun{}}
		err := events.read(linesOf(source))
		if len(c.runs) == 0 {
			events.crashed("there are no go test events")
		}
		return events.report, err
	})
}

// linesOf reads from the start. PowerShell's > writes UTF-16.
func linesOf(source io.ReaderAt) *bufio.Reader {
	return bufio.NewReaderSize(decode.Text(io.NewSectionReader(source, 0, math.MaxInt64)), longestEvent)
}

func (e *eventReader) read(lines *bufio.Reader) (err error) {
	for number := 1; err == nil && len(e.collector.runs) <= driver.MaxTests; number++ {
		var line []byte
		line, err = lines.ReadSlice('\n')
		if line = bytes.TrimLeft(line, " \t"); bytes.HasPrefix(line, []byte("{")) {
			var event jsonEvent
			if json.Unmarshal(line, &event) != nil {
				e.damage = cmp.Or(e.damage, fmt.Sprintf("line %d of the go test events is damaged or cut off", number))
				e.crashed(e.damage)
			} else {
				e.add(&event)
			}
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (e *eventReader) crashed(sentence string) {
	e.report.Crashed = cmp.Or(e.report.Crashed, sentence)
}

func (e *eventReader) add(event *jsonEvent) {
	switch {
	case event.Action == testjson.ActionBuild:
		if len(e.buildOutput) < 64<<10 {
			e.buildOutput += event.Output
		}
		return
	case event.Action == "build-fail":
		e.crashed("the tests did not build: " + Complaint(e.buildOutput))
		e.buildOutput = ""
		return
	case event.Action == "", strings.HasPrefix(event.Test, "Benchmark"): // a benchmark starts and never ends
		return
	}
	run := e.running[event.Package]
	if run == nil || event.Action == "start" {
		run = e.collector.start(event.Package)
		e.running[event.Package] = run
	}
	switch {
	case event.Action == testjson.ActionOutput:
		e.output(run, event)
	case event.PackageEvent() && event.Action.IsTerminal():
		run.ended = true
		if event.Action == testjson.ActionFail {
			run.exitCode = 1
		}
		delete(e.running, event.Package)
	default:
		run.frame(event.TestEvent, nil)
	}
}

func (e *eventReader) output(run *packageRun, event *jsonEvent) {
	line := strings.TrimRight(event.Output, "\r\n")
	if event.PackageEvent() {
		switch {
		case line == "PASS" || line == "FAIL":
			run.frame(testjson.TestEvent{Action: actionFinish}, nil)
			return
		case strings.HasPrefix(line, "?   \t"+run.pkg+"\t"), strings.HasPrefix(line, "\t"+run.pkg+"\t"): // no test files
			run.finished = run.open == 0
		case strings.HasPrefix(line, "ok  \t"+run.pkg+"\t(cached)"):
			e.crashed("go test gave cached results for " + run.pkg + " and ran nothing: add -count=1")
		case strings.HasPrefix(line, "FAIL\t"+run.pkg):
			return // the go command's summary is not the process's last words
		}
	}
	if strings.HasPrefix(line, "*** Test killed") && strings.Contains(line, "ran too long") {
		run.ending.alarm, run.ending.alarmRang = strings.TrimPrefix(line, "*** "), true
	}
	if frame, framing := parseFrame([]byte(line)); framing && frame.Test == event.Test {
		return
	}
	if run.current != run.collector.byName[testKey{run.pkg, event.Test}] {
		run.frame(testjson.TestEvent{Action: actionName, Test: event.Test}, nil)
	}
	if event.OutputType == "error" && strings.HasPrefix(line, indent) {
		run.text([]byte{errorMarker})
	}
	run.text([]byte(event.Output)) // a long line comes in several events
}

var (
	chatter    = regexp.MustCompile(`^(?:$|#|FAIL\b|\?\s|\tpackage\t|go: (?:downloading|finding|found) )`)
	diagnostic = regexp.MustCompile(`^\S+\.\w+:\d+(?::\d+)?: `)
)

// Complaint picks the first real lines of a failed go command: from the first that names a line of a file, if any does.
func Complaint(output string) string {
	const shown = 6
	lines := slices.DeleteFunc(strings.Split(output, "\n"), chatter.MatchString)
	lines = lines[max(0, slices.IndexFunc(lines, diagnostic.MatchString)):]
	return cmp.Or(logs.Clean(strings.Join(lines[:min(len(lines), shown)], "\n"), driver.MaxMessage), "it printed no reason")
}
