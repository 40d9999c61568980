package logs

import (
	"math"
	"strings"
	"unicode/utf8"
)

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
	end, start := min(len(head), room), max(0, len(tail)-room)
	for end < len(head) && !utf8.RuneStart(head[end]) {
		end--
	}
	for start < len(tail) && !utf8.RuneStart(tail[start]) {
		start++
	}
	head, tail = head[:end], tail[start:]
	lastBreak, firstBreak := strings.LastIndexByte(head, '\n'), strings.IndexByte(tail, '\n')
	switch cutHead, cutTail := lastBreak < room/2, firstBreak < 0 || firstBreak > room/2; {
	case cutHead && cutTail:
		return head + ellipsis + tail
	case cutHead:
		return head + ellipsis + tail[firstBreak:]
	case cutTail:
		return head[:lastBreak+1] + ellipsis + tail
	}
	return head[:lastBreak+1] + ellipsis + tail[firstBreak:]
}
