// Package logs turns what tests and brokers print into text that is safe to show: plain, bounded,
// and free of secrets.
package logs

import (
	"errors"
	"io"
	"unicode/utf8"
)

const (
	escape = 0x1b
	bell   = 0x07
	// goFrame is the byte with which a Go test binary starts each line that frames a result.
	goFrame = 0x16
	// longestEscape is where an escape sequence that never ends stops hiding the text after it.
	longestEscape = 2048
)

// Copy writes a log as plain text, in flat memory. It drops escape sequences and all controls but tab
// and newline, ends a line at a lone carriage return, and replaces invalid UTF-8 with U+FFFD.
func Copy(dst io.Writer, src io.Reader) error {
	var f filter
	in, out := make([]byte, 64<<10), []byte(nil)
	held := 0 // the start of a character that the last read cut
	for {
		n, err := src.Read(in[held:])
		var rest []byte
		out, rest = f.append(out[:0], in[:held+n], err != nil)
		held = copy(in, rest)
		if len(out) > 0 {
			if _, err := dst.Write(out); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

type filterState int

const (
	inText          filterState = iota
	afterReturn                 // a newline here would only repeat the carriage return
	afterEscape                 // ESC, and perhaps intermediate bytes
	inControl                   // ESC [ up to a final byte: colours, cursor movement
	inControlString             // ESC ] and its kin up to BEL or ESC \: titles, links
)

// filter makes text plain, and remembers between pieces where it was.
type filter struct {
	state   filterState
	hidden  int // bytes of the current escape sequence
	midLine bool
}

// append adds the plain form of in to out. Unless in is the last piece, an unfinished character at
// its end is returned as rest.
func (f *filter) append(out, in []byte, last bool) (plain, rest []byte) {
	for len(in) > 0 {
		if f.state != inText {
			if f.swallows(in[0]) {
				in = in[1:]
			}
			continue
		}
		if n := plainPrefix(in); n > 0 {
			out, f.midLine, in = append(out, in[:n]...), in[n-1] != '\n', in[n:]
			continue
		}
		if !last && !utf8.FullRune(in) {
			break
		}
		r, size := utf8.DecodeRune(in)
		in = in[size:]
		switch {
		case r == escape:
			f.state, f.hidden = afterEscape, 0
		case r == '\r' && f.midLine:
			out, f.midLine, f.state = append(out, '\n'), false, afterReturn
		case r == goFrame && f.midLine:
			out, f.midLine = append(out, '\n'), false
		case r == utf8.RuneError:
			out, f.midLine = utf8.AppendRune(out, r), true
		}
	}
	return out, in
}

// swallows reports whether b belongs to the sequence under way. If not, the sequence is over.
func (f *filter) swallows(b byte) bool {
	state := f.state
	f.state = inText
	f.hidden++
	switch {
	case state == afterReturn:
		if b == '\r' {
			f.state = afterReturn
		}
		return b == '\n' || b == '\r'
	case f.hidden > longestEscape:
		return false
	case state == inControlString:
		if b >= ' ' {
			f.state = inControlString
		}
		return b >= ' ' || b == bell
	case b < ' ' || b > '~':
		return false
	case state == inControl:
		if b < '@' {
			f.state = inControl
		}
	case b < '0':
		f.state = afterEscape
	case b == '[':
		f.state = inControl
	case b == ']' || b == 'P' || b == 'X' || b == '^' || b == '_':
		f.state = inControlString
	}
	return true
}

var plainASCII = func() (plain [256]bool) {
	for b := range plain {
		plain[b] = b >= ' ' && b <= '~' || b == '\n' || b == '\t'
	}
	return plain
}()

// plainPrefix gives the length of the text at the start that needs no change.
func plainPrefix(text []byte) int {
	n := 0
	for n < len(text) {
		if plainASCII[text[n]] {
			n++
			continue
		}
		r, size := utf8.DecodeRune(text[n:])
		if size == 1 || isControl(r) {
			break
		}
		n += size
	}
	return n
}

// isControl knows the controls beyond ASCII: C1, and those that reorder the text around them.
func isControl(r rune) bool {
	return r <= 0x9f || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069
}
