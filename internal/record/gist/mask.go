package gist

import (
	"regexp"
	"strings"
)

const (
	// Without a digit, only a run this long is taken for a random id.
	shortestHex      = 8
	shortestCapitals = 16
	uuidLength       = 36
)

const (
	inWord = 1 << iota
	digit
	notHex
	capital
	space
)

var classes = func() (classes [256]uint8) {
	for b := range classes {
		switch {
		case b >= '0' && b <= '9':
			classes[b] = inWord | digit
		case b >= 'a' && b <= 'f':
			classes[b] = inWord
		case b >= 'A' && b <= 'Z':
			classes[b] = inWord | notHex | capital
		case b >= 'g' && b <= 'z', b >= 0x80:
			classes[b] = inWord | notHex
		case b <= ' ':
			classes[b] = space
		}
	}
	return classes
}()

var uuid = regexp.MustCompile(`^(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// Mask gives text without what differs from run to run: each number or id becomes "#", and a run of
// spaces or of one sign becomes one.
func Mask(text string) string {
	return string(appendMasked(nil, []byte(strings.ToValidUTF8(text, ""))))
}

// appendMasked is written by hand, since it sees every line of a failing flood.
func appendMasked(out, text []byte) []byte {
	start := len(out)
	for at := 0; at < len(text); {
		if b := text[at]; classes[b]&inWord == 0 {
			if classes[b] == space {
				b = ' '
			}
			if at++; len(out) > start && out[len(out)-1] != b || len(out) == start && b != ' ' {
				out = append(out, b)
			}
			continue
		}
		from, seen := at, uint8(0)
		for ; at < len(text) && classes[text[at]]&inWord != 0; at++ {
			seen |= classes[text[at]]
		}
		switch word := text[from:at]; {
		case len(word) == shortestHex && from+uuidLength <= len(text) && text[at] == '-' && uuid.Match(text[from:from+uuidLength]):
			out, at = appendValue(out, start), from+uuidLength
		case seen&digit != 0, seen&notHex == 0 && len(word) >= shortestHex:
			out = appendValue(out, start)
		case seen&capital != 0 && len(word) >= shortestCapitals:
			out = appendWithoutCapitals(out, start, word)
		default:
			out = append(out, word...)
		}
	}
	if len(out) > start && out[len(out)-1] == ' ' {
		return out[:len(out)-1]
	}
	return out
}

// appendValue makes one value of a time, an address or a duration, however many parts it has this time.
func appendValue(out []byte, start int) []byte {
	switch last := len(out) - 1; {
	case last > start && out[last-1] == '#' && strings.IndexByte("-+.,:", out[last]) >= 0:
		return out[:last]
	case last >= start && (out[last] == '-' || out[last] == '+'):
		out = out[:last]
	}
	return append(out, '#')
}

// appendWithoutCapitals masks an id that is joined to a word.
func appendWithoutCapitals(out []byte, start int, word []byte) []byte {
	run := 0
	for _, b := range word {
		if run++; classes[b]&capital == 0 {
			run = 0
		}
		switch {
		case run < shortestCapitals:
			out = append(out, b)
		case run == shortestCapitals:
			out = appendValue(out[:len(out)-run+1], start)
		}
	}
	return out
}
