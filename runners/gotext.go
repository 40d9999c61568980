package runners

import (
	"bytes"
	"cmp"
)

// goErrorMarker starts the message of a t.Error or t.Fatal from Go 1.27 on.
const goErrorMarker = 0x0f

// goStream is what a test binary says outside its tests' messages: panics, races and its last words.
type goStream struct {
	crash     goNote
	race      goNote
	wantPlace *goNote // takes the next stack frame that lies in the project
	alarm     string  // what the newest panic said, if it claimed to be the alarm of -test.timeout
	alarmRang bool    // the alarm's own goroutine was on the stack after it
	lastLine  []byte

	// The start of the newest message and what it means, since noise tends to come from one place.
	prefix []byte
	place  *goPlace
	marked bool
}

// text runs for every line of the log, so it allocates nothing for a line that is only noise.
func (r *goRun) text(lines []byte) {
	var last []byte
	for len(lines) > 0 {
		line := lines
		if end := bytes.IndexByte(lines, '\n'); end >= 0 {
			line, lines = lines[:end], lines[end+1:]
		} else {
			lines = nil
		}
		if len(line) > 0 {
			last = line
		}
		if len(line) >= 2*len(goIndent) {
			r.line(line)
		}
	}
	if last = bytes.TrimSpace(last); len(last) > 0 {
		r.stream.lastLine = goAppend(r.stream.lastLine[:0], last, maxMessage/4)
		if test := r.current; test != nil && test.running {
			words := r.words(test)
			words.printed = goAppend(words.printed[:0], last, words.limit)
		}
	}
}

func (r *goRun) line(line []byte) {
	test := r.current
	speaking := test != nil && test.running
	if speaking && test.words != nil && string(line[:2*len(goIndent)]) == goIndent+goIndent {
		test.words.continueWith(line[2*len(goIndent):])
		return
	}
	if r.stream.notice(line, r.fold.sources) || !speaking {
		return
	}
	s := &r.stream
	if s.place == nil || !bytes.HasPrefix(line, s.prefix) {
		file, number, message, marked := goCutMessage(line)
		if file == nil {
			return
		}
		s.prefix, s.place, s.marked = append(s.prefix[:0], line[:len(line)-len(message)]...), r.fold.sources.place(file, number), marked
	}
	message := line[len(s.prefix):]
	words := r.words(test)
	words.begin(s.place, message, s.marked)
	if s.race.rank != goNoNote && string(message) == "race detected during execution of test" {
		words.latest.place, words.latest.rank = cmp.Or(s.race.place, words.latest.place), goError
		s.race = goNote{}
	}
}

func (r *goRun) words(test *goTest) *goWords {
	if test.words == nil {
		test.words = &goWords{limit: maxMessage}
		if r.fold.talkers++; r.fold.talkers > goFullMessages {
			test.words.limit = goShortMessage
		}
	}
	return test.words
}

// notice reports whether the line is the runtime's.
func (s *goStream) notice(line []byte, sources *goSources) bool {
	switch line[0] {
	case 'p', 'f':
		if !bytes.HasPrefix(line, []byte("panic: ")) && !bytes.HasPrefix(line, []byte("fatal error: ")) &&
			!bytes.HasPrefix(line, []byte("flag provided but not defined")) {
			return false
		}
		s.crash = goNote{rank: goError, text: goAppend(s.crash.text[:0], line, maxMessage/2)}
		s.wantPlace = &s.crash
		if bytes.HasPrefix(line, []byte("panic: test timed out after ")) {
			s.alarm = string(s.crash.text[len("panic: "):])
		}
	case 't':
		if !bytes.HasPrefix(line, []byte("testing.(*M).startAlarm.")) {
			return false
		}
		s.alarm, s.alarmRang = cmp.Or(s.alarm, "test timed out"), true
	case 'W':
		if string(line) != "WARNING: DATA RACE" {
			return false
		}
		if s.race.rank == goNoNote {
			s.race.rank, s.wantPlace = goError, &s.race
		}
	default:
		if s.wantPlace == nil || line[0] != '\t' && string(line[:6]) != "      " {
			return false
		}
		file, number, _ := goCutPlace(bytes.TrimSpace(line))
		if file == nil {
			return false
		}
		if place := sources.place(file, number); place.inProject {
			s.wantPlace.place, s.wantPlace = place, nil
		}
	}
	return true
}

// goCutMessage takes apart "    file.go:12: message", which output with no final newline may precede.
func goCutMessage(line []byte) (file []byte, number int, message []byte, marked bool) {
	for start, rest := 0, line; ; start = len(line) - len(rest) {
		if file, number, rest = goCutPlace(rest); file == nil {
			return nil, 0, nil, false
		}
		indent := bytes.Index(file, []byte(goIndent))
		if indent < 0 || !bytes.HasPrefix(rest, []byte(": ")) {
			continue
		}
		if bytes.Contains(file[indent+1:], []byte(goIndent)) {
			indent = bytes.LastIndex(file, []byte(goIndent))
		}
		marked = start+indent > 0 && line[start+indent-1] == goErrorMarker
		return file[indent+len(goIndent):], number, rest[len(": "):], marked
	}
}

// goCutPlace cuts text around the first "file.go:12". Without one, file is nil.
func goCutPlace(text []byte) (file []byte, number int, rest []byte) {
	const mostDigits = 8
	for at := 0; ; {
		i := bytes.Index(text[at:], []byte(".go:"))
		if i < 0 {
			return nil, 0, nil
		}
		colon := at + i + len(".go")
		for at = colon + 1; at < len(text) && at <= colon+mostDigits && text[at] >= '0' && text[at] <= '9'; at++ {
			number = number*10 + int(text[at]-'0')
		}
		if number > 0 {
			return text[:colon], number, text[at:]
		}
	}
}
