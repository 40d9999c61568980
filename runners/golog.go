package runners

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"gotest.tools/gotestsum/testjson"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

const (
	// goMarker starts each line that frames a result under -test.v=test2json. Without it, a line is
	// only text, whatever it says.
	goMarker = 0x16
	// goScanBuffer is also the longest line that is handled in one piece.
	goScanBuffer = 128 << 10
	goIndent     = "    "
	// goActionName says whose output follows. test2json has the line too, but makes no event of it.
	goActionName testjson.Action = "name"
	// goActionFinish is the closing PASS or FAIL, which only a binary that ran to its end prints.
	goActionFinish testjson.Action = "finish"
)

// goLogReader takes a test binary's output. The bytes are valid only during the call.
type goLogReader interface {
	frame(event testjson.TestEvent, line []byte)
	// text gets whole lines, except where a frame or the length of a line cuts one.
	text(lines []byte)
}

// goScanLog splits a test binary's output into frames and the text between them, in flat memory.
func goScanLog(source io.Reader, reader goLogReader) error {
	buffer := make([]byte, goScanBuffer)
	held := 0
	for {
		n, err := io.ReadFull(source, buffer[held:])
		filled := buffer[:held+n]
		end := len(filled)
		if err == nil {
			end = goCutPoint(filled)
		}
		goScanLines(filled[:end], reader)
		held = copy(buffer, filled[end:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// goCutPoint ends a piece after its last whole line. Within one huge line, it keeps together a
// frame that may have begun at its end.
func goCutPoint(piece []byte) int {
	if bytes.IndexByte(piece, '\n') >= 0 { // far quicker than a fruitless search backwards
		return bytes.LastIndexByte(piece, '\n') + 1
	}
	near := len(piece) - 8<<10
	if i := bytes.LastIndexByte(piece[near:], goMarker); i >= 0 {
		return near + i
	}
	return len(piece)
}

func goScanLines(piece []byte, reader goLogReader) {
	start := 0 // of the text that has not been handed on
	for at := 0; ; {
		i := bytes.IndexByte(piece[at:], goMarker)
		if i < 0 {
			break
		}
		length := bytes.IndexByte(piece[at+i:], '\n')
		if length < 0 {
			break
		}
		end := at + i + length + 1
		marker := at + bytes.LastIndexByte(piece[at:end], goMarker) // any before it on the line are text
		if event, framed := goParseFrame(piece[marker+1 : end-1]); framed {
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

var goFrameActions = map[string]testjson.Action{
	"=== RUN   ": testjson.ActionRun,
	"=== PAUSE ": testjson.ActionPause,
	"=== CONT  ": testjson.ActionCont,
	"=== NAME  ": goActionName,
	"=== ATTR  ": goActionName,
	"--- PASS: ": testjson.ActionPass,
	"--- FAIL: ": testjson.ActionFail,
	"--- SKIP: ": testjson.ActionSkip,
}

func goParseFrame(line []byte) (testjson.TestEvent, bool) {
	const width = len("=== RUN   ")
	if string(line) == "PASS" || string(line) == "FAIL" {
		return testjson.TestEvent{Action: goActionFinish}, true
	}
	line = bytes.TrimLeft(line, " ")
	if len(line) < width {
		return testjson.TestEvent{}, false
	}
	action, known := goFrameActions[string(line[:width])]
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

// CopyGoOutput writes, as plain text, only the part of a Go attempt's log that came from the tests
// that match one of the patterns. Go itself tells whose each t.Log line is; what parallel tests
// print directly goes to the test that last spoke.
func CopyGoOutput(dst io.Writer, log io.Reader, patterns []plan.Pattern) error {
	chosen, into := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		into.CloseWithError(goScanLog(log, &goChooser{patterns: patterns, into: into}))
	}()
	err := logs.Copy(dst, chosen)
	_ = chosen.Close()
	<-done
	return err
}

type goChooser struct {
	patterns []plan.Pattern
	into     *io.PipeWriter
	chosen   bool
	midLine  bool
}

func (c *goChooser) frame(event testjson.TestEvent, line []byte) {
	if c.midLine {
		c.text([]byte("\n"))
	}
	c.chosen = event.Test != "" && slices.ContainsFunc(c.patterns, func(p plan.Pattern) bool { return p.Match(event.Test) })
	c.text(line)
}

func (c *goChooser) text(lines []byte) {
	if c.chosen {
		_, _ = c.into.Write(lines) // fails only after the copy has, which reports it
		c.midLine = lines[len(lines)-1] != '\n'
	}
}
