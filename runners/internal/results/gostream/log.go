package gostream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"gotest.tools/gotestsum/testjson"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/runners/internal/driver"
)

const (
	// frameMarker starts each line that frames a result under -test.v=test2json. Without it, a line is
	// only text, whatever it says.
	frameMarker = 0x16
	// scanBuffer is also the longest line that is handled in one piece.
	scanBuffer = 128 << 10
	indent     = "    "
	// actionName says whose output follows. test2json has the line too, but makes no event of it.
	actionName testjson.Action = "name"
	// actionFinish is the closing PASS or FAIL, which only a binary that ran to its end prints.
	actionFinish testjson.Action = "finish"
)

// Process is how one package's test binary ended, and where its output lies in the log.
type Process struct {
	Package  string
	Result   proc.Result
	From, To int64
}

// ReadLog adds the tests in the processes' log to report, which says how the processes ended.
func ReadLog(ctx context.Context, log io.ReaderAt, processes []Process, project Project, request driver.Request, report driver.Report) (driver.Report, error) {
	return collect(project, request, func(c *collector) (driver.Report, error) {
		for _, process := range processes {
			run := c.start(process.Package)
			run.exitCode, run.ended, run.stopped = process.Result.ExitCode, true, process.Result.Stopped()
			output := io.NewSectionReader(log, process.From, process.To-process.From)
			if err := scanLog(&untilCancelled{source: output, cancelled: ctx.Err}, run); err != nil {
				report.Crashed = cmp.Or(report.Crashed, "the log could not be read: "+err.Error())
			}
		}
		return report, nil
	})
}

// untilCancelled reads only so much more once its run is cancelled, so that the run ends promptly.
type untilCancelled struct {
	source    io.Reader
	cancelled func() error
	since     int // bytes read after the cancel
}

func (r *untilCancelled) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if cause := r.cancelled(); cause != nil {
		if r.since += n; r.since > 32<<20 {
			return n, cause
		}
	}
	return n, err
}

// logHandler takes a test binary's output. The bytes are valid only during the call.
type logHandler interface {
	frame(event testjson.TestEvent, line []byte)
	// text gets whole lines, except where a frame or the length of a line cuts one.
	text(lines []byte)
}

// scanLog splits a test binary's output into frames and the text between them, in flat memory.
func scanLog(source io.Reader, reader logHandler) error {
	buffer := make([]byte, scanBuffer)
	held := 0
	for {
		n, err := io.ReadFull(source, buffer[held:])
		filled := buffer[:held+n]
		end := len(filled)
		if err == nil {
			end = cutPoint(filled)
		}
		scanLines(filled[:end], reader)
		held = copy(buffer, filled[end:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// cutPoint ends a piece after its last whole line. Within one huge line, it keeps together a
// frame that may have begun at its end.
func cutPoint(piece []byte) int {
	if bytes.IndexByte(piece, '\n') >= 0 { // far quicker than a fruitless search backwards
		return bytes.LastIndexByte(piece, '\n') + 1
	}
	near := len(piece) - 8<<10
	if i := bytes.LastIndexByte(piece[near:], frameMarker); i >= 0 {
		return near + i
	}
	return len(piece)
}

func scanLines(piece []byte, reader logHandler) {
	start := 0 // of the text that has not been handed on
	for at := 0; ; {
		i := bytes.IndexByte(piece[at:], frameMarker)
		if i < 0 {
			break
		}
		length := bytes.IndexByte(piece[at+i:], '\n')
		if length < 0 {
			break
		}
		end := at + i + length + 1
		marker := at + bytes.LastIndexByte(piece[at:end], frameMarker) // any before it on the line are text
		if event, framed := parseFrame(piece[marker+1 : end-1]); framed {
			if marker > start {
				reader.text(piece[start:marker])
			}
			reader.frame(event, piece[marker:end])
			start = end
		}
		at = end
	}
	if start < len(piece) {
		reader.text(piece[start:])
	}
}

var frameActions = map[string]testjson.Action{
	"=== RUN   ": testjson.ActionRun,
	"=== PAUSE ": testjson.ActionPause,
	"=== CONT  ": testjson.ActionCont,
	"=== NAME  ": actionName,
	"=== ATTR  ": actionName,
	"--- PASS: ": testjson.ActionPass,
	"--- FAIL: ": testjson.ActionFail,
	"--- SKIP: ": testjson.ActionSkip,
}

func parseFrame(line []byte) (testjson.TestEvent, bool) {
	const width = len("=== RUN   ")
	if string(line) == "PASS" || string(line) == "FAIL" {
		return testjson.TestEvent{Action: actionFinish}, true
	}
	line = bytes.TrimLeft(line, " ")
	if len(line) < width {
		return testjson.TestEvent{}, false
	}
	action, known := frameActions[string(line[:width])]
	if !known {
		return testjson.TestEvent{}, false
	}
	name, rest, _ := bytes.Cut(line[width:], []byte(" ")) // Go allows no space in a name
	event := testjson.TestEvent{Action: action, Test: string(name)}
	if action.IsTerminal() {
		event.Elapsed, _ = strconv.ParseFloat(strings.Trim(string(rest), "(s)"), 64)
	}
	return event, true
}
