package runners

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"gotest.tools/gotestsum/testjson"
)

// goLongestEvent is far above what test2json writes: it splits output into pieces of 1 KiB.
const goLongestEvent = 1 << 20

// goEvent adds a field that gotestsum does not know.
type goEvent struct {
	testjson.TestEvent
	OutputType string // from Go 1.27 on
}

// goEventReader follows the packages of a stream, whose events may be interleaved.
type goEventReader struct {
	fold       *goFold
	running    map[string]*goRun
	buildLines []string
	report     Report
}

// readGoEvents reads the output of go test -json, in flat memory. ExitCode is 1 if a package failed.
// Lines that are not events, such as the go command's own remarks, are passed over.
func readGoEvents(source io.ReadSeeker, request Request) (Report, error) {
	return goRead(newGoPlaces(nil), request, func(fold *goFold) (Report, error) {
		if _, err := source.Seek(0, io.SeekStart); err != nil {
			return Report{}, err
		}
		return goScanEvents(source, fold)
	})
}

func goScanEvents(r io.Reader, fold *goFold) (Report, error) {
	events := goEventReader{fold: fold, running: map[string]*goRun{}}
	lines := bufio.NewReaderSize(r, goLongestEvent)
	for number := 1; len(events.fold.runs) <= maxTests; number++ {
		line, err := lines.ReadSlice('\n')
		if line = bytes.TrimLeft(line, "\ufeff \t"); bytes.HasPrefix(line, []byte("{")) {
			var event goEvent
			if json.Unmarshal(line, &event) != nil {
				events.crashed(fmt.Sprintf("line %d of the go test events is damaged or cut off", number))
			} else {
				events.add(&event)
			}
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Report{}, err
		}
	}
	if len(events.fold.runs) == 0 {
		events.crashed("there are no go test events")
	}
	return events.report, nil
}

func (e *goEventReader) crashed(sentence string) {
	e.report.Crashed = cmp.Or(e.report.Crashed, sentence)
}

func (e *goEventReader) add(event *goEvent) {
	switch {
	case event.Action == testjson.ActionBuild:
		if len(e.buildLines) < 100 {
			e.buildLines = append(e.buildLines, strings.TrimRight(event.Output, "\n"))
		}
		return
	case event.Action == "build-fail":
		e.crashed("the tests did not build: " + goComplaint(e.buildLines))
		e.buildLines = nil
		return
	case event.Action == "", strings.HasPrefix(event.Test, "Benchmark"): // a benchmark starts and never ends
		return
	}
	run := e.running[event.Package]
	if run == nil || event.Action == "start" {
		run = e.fold.start(event.Package)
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

func (e *goEventReader) output(run *goRun, event *goEvent) {
	line := strings.TrimRight(event.Output, "\r\n")
	if event.PackageEvent() {
		switch {
		case line == "PASS" || line == "FAIL":
			run.frame(testjson.TestEvent{Action: goActionFinish}, nil)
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
	if frame, framing := goParseFrame([]byte(line)); framing && frame.Test == event.Test {
		return
	}
	if run.current != run.fold.byName[goKey{run.pkg, event.Test}] {
		run.frame(testjson.TestEvent{Action: goActionName, Test: event.Test}, nil)
	}
	if event.OutputType == "error" && strings.HasPrefix(line, goIndent) {
		run.text([]byte{goErrorMarker})
	}
	run.text([]byte(event.Output)) // a long line comes in several events
}
