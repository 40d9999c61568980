package kind

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/confrun/confrun/logs"
)

// These bound what is read of a log.
const (
	TailBytes = 64 << 10 // for a message, and of one line
	// One attempt's share of each service's log is cut to its end.
	MaxLogLines = 20_000
	MaxLogBytes = 4 << 20

	maxQuotedLines = 10
	maxQuotedLine  = 300
	maxQuoted      = 900
)

// Log is the output of one container or process.
type Log struct {
	Name     string // of its writer, for messages
	Service  string // "" for a process
	Job      bool
	MayAlarm bool // its writer may be a RabbitMQ
	// Now gives the present position in the log.
	Now  func() int64
	Read func(ctx context.Context, window Window, out io.Writer) error
}

// LatestStart is the position in a log at which its writer was last started. The position 0 is before its first start.
const LatestStart = -1

// Window chooses part of a log.
type Window struct {
	From   int64
	Lines  int  // if not 0, all but the last so many lines, or MaxLogBytes, may be left out
	Follow bool // go on until the context or the writer ends
}

// LastLines gives the end of the log, ready to follow a sentence.
func (l Log) LastLines(ctx context.Context) string {
	end := &Tail{Limit: TailBytes}
	_ = l.Read(ctx, Window{Lines: 5 * maxQuotedLines}, end) // the sentence stands without them
	return Quote(end.String())
}

// Scan gives each line to visit, until that returns false. A line that comes in pieces is given again with each.
func (l Log) Scan(ctx context.Context, window Window, visit func(line []byte, complete bool) bool) (stopped bool, err error) {
	lines := &lineWriter{visit: visit}
	err = l.Read(ctx, window, lines)
	return lines.stopped, err
}

type lineWriter struct {
	visit   func(line []byte, complete bool) bool
	line    []byte
	stopped bool
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		w.line = append(w.line, piece[:min(len(piece), TailBytes-len(w.line))]...)
		complete := piece[len(piece)-1] == '\n'
		if w.stopped = !w.visit(bytes.TrimRight(w.line, "\r\n"), complete); w.stopped {
			return 0, io.ErrClosedPipe
		}
		if complete {
			w.line = w.line[:0]
		}
	}
	return len(data), nil
}

// Quote gives the last lines of some output, each indented on a new line.
func Quote(output string) (quoted string) {
	for _, line := range slices.Backward(logs.LastLines(output, maxQuotedLines, maxQuotedLine)) {
		if line = "\n  " + line; len(line)+len(quoted) > maxQuoted {
			break
		}
		quoted = line + quoted
	}
	return quoted
}

// Tail is a writer that keeps the last Limit bytes.
type Tail struct {
	Limit int
	data  []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	if t.data = append(t.data, data...); len(t.data) > 2*t.Limit {
		t.data = append(t.data[:0], t.data[len(t.data)-t.Limit:]...)
	}
	return len(data), nil
}

func (t *Tail) String() string { return string(t.data[max(0, len(t.data)-t.Limit):]) }
