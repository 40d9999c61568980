package logs

import (
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

// ellipsis stands wherever an excerpt cuts a line. A Redactor looks beside it for part of a secret.
const ellipsis = "…"

const (
	tailWindow    = 256 << 10
	tailLineBytes = 400
)

// Clean gives text as Copy would write it, in at most maxBytes. Text that was cut ends in "…".
func Clean(text string, maxBytes int) string {
	var f filter
	var out, in []byte
	for len(text) > 0 && len(out) <= maxBytes {
		n := min(len(text), 4<<10)
		out, in = f.append(out, append(in, text[:n]...), n == len(text))
		text = text[n:]
	}
	if len(out) <= maxBytes {
		return string(out)
	}
	end := maxBytes - len(ellipsis)
	if end < 0 {
		return ""
	}
	return strings.ToValidUTF8(string(out[:end]), "") + ellipsis // the cut may split a character
}

// Tail gives the last lines of a log that are not blank, plain and each bounded, with no final newline.
// It reads only the end of the file, and gives nothing for a file that it cannot read.
func Tail(path string, lines int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	from := max(0, size-tailWindow)
	end, err := io.ReadAll(io.NewSectionReader(file, from, tailWindow))
	if err != nil {
		return ""
	}
	if from > 0 {
		end = append([]byte(ellipsis), end...)
	}
	return strings.Join(LastLines(string(end), lines, tailLineBytes), "\n")
}

// LastLines gives the last lines of a text that are not blank, each plain and at most maxBytes long.
func LastLines(text string, count, maxBytes int) (lines []string) {
	all := strings.Split(Clean(text, math.MaxInt), "\n")
	all = slices.DeleteFunc(all, func(line string) bool { return strings.TrimSpace(line) == "" })
	for _, line := range all[max(0, len(all)-count):] {
		lines = append(lines, Clean(strings.TrimRight(line, " \t"), maxBytes))
	}
	return lines
}

// Ends keeps the start and the end of a text of any length, in flat memory.
type Ends struct {
	Limit int // the bytes that String may give; at least 16

	head, tail []byte
	dropped    bool // something between them
}

// Add adds to the text.
func (e *Ends) Add(text []byte) {
	n := min(len(text), e.Limit-len(e.head))
	e.head, text = append(e.head, text[:n]...), text[n:]
	switch {
	case len(text) > e.Limit:
		e.tail, text, e.dropped = e.tail[:0], text[len(text)-e.Limit:], true
	case len(e.tail) > 2*e.Limit:
		e.tail, e.dropped = append(e.tail[:0], e.tail[len(e.tail)-e.Limit:]...), true
	}
	e.tail = append(e.tail, text...)
}

// Len gives the number of bytes that it holds.
func (e *Ends) Len() int { return len(e.head) + len(e.tail) }

// Raw gives all that it holds, as it was added, with a line of "[…]" where something was dropped.
func (e *Ends) Raw() []byte {
	if e.dropped {
		return slices.Concat(e.head, []byte("\n[…]\n"), e.tail)
	}
	return slices.Concat(e.head, e.tail)
}

// String gives the text as Copy would write it, with no space around it. "…" stands for its middle,
// if it is too long.
func (e *Ends) String() string {
	plain := func(text string) string { return strings.TrimSpace(Clean(text, math.MaxInt)) }
	head, tail := plain(string(e.head)), plain(string(e.tail))
	if !e.dropped {
		head = plain(string(e.head) + string(e.tail))
		if tail = head; len(head) <= e.Limit {
			return head
		}
	}
	// Each end keeps whole lines, unless that would lose most of its room.
	room := (e.Limit-1)/2 - len(ellipsis)
	head = strings.ToValidUTF8(head[:min(len(head), room)], "") // a cut may split a character
	tail = strings.ToValidUTF8(tail[max(0, len(tail)-room):], "")
	if at := strings.LastIndexByte(head, '\n'); at >= room/2 {
		head = head[:at+1]
	}
	if at := strings.IndexByte(tail, '\n'); at >= 0 && at <= room/2 {
		tail = tail[at:]
	}
	return head + ellipsis + tail
}
