package infer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/words"
)

var (
	// transportWords name a broker, or a transport that needs none.
	transportWords = slices.Concat(broker.Words, words.Of("memory inmemory inmem mem gochannel sqlite filesystem zeromq zmq"))
	variantWords   = words.Of("sync async synchronous asynchronous reactor proactor blocking nonblocking reactive asyncio trio uvloop tokio")
	// markers are the words at which a name may be cut within a segment, as in TestKafkaRequeue.
	markers = slices.Concat(transportWords, variantWords)

	messagingWords = regexp.MustCompile(`\b(conform|contract|tck|requeu|n?ack|reject|redeliver|deliver|delay|pub|sub ?scri|send|receiv|consum|produc|order|dlq|dead letter|retry|enqueu|dequeu|round trip)`)
)

func speaksOfMessaging(text string) bool { return messagingWords.MatchString(words.Plain(text)) }

// name is as much of a test's name as a config can rely on.
type name struct {
	// text has a * for each segment that changes from run to run and has others beneath it.
	text     string
	segments []span
	row      string // the parameter row that follows the last segment, if it is stable
	whole    bool   // nothing of the name was left out
}

type span struct{ start, end int }

func (n name) segment(i int) string { return n.text[n.segments[i].start:n.segments[i].end] }

func parse(text string, goNames bool) name {
	const longest = 400 // a pattern is made of two names at most
	parts, separators := split(text, goNames)
	var n name
	var row string
	if last := len(parts) - 1; !goNames {
		if at := strings.IndexAny(parts[last], "([{"); at >= 0 {
			parts[last], row = parts[last][:at], parts[last][at:]
		}
	}
	length := 0 // of the text up to its last usable segment
	for i, part := range parts {
		// What stands above a method or a subtest is in the sources, however it looks.
		declared := i == 0 && goNames || i < len(parts)-1 && !goNames
		if !spellable(part) || !declared && changing(part) {
			if !goNames || i == 0 {
				break
			}
			part = "*"
		}
		if n.text += separators[i] + part; len(n.text) > longest {
			break
		}
		n.segments = append(n.segments, span{len(n.text) - len(part), len(n.text)})
		if part != "*" {
			length = len(n.text)
		}
	}
	n.text = n.text[:length]
	n.segments = slices.DeleteFunc(n.segments, func(s span) bool { return s.end > length })
	n.whole = n.text == text
	if inside := strings.Trim(row, "[]"); n.text+row == text && len(row) == len(inside)+2 && plainRow.MatchString(inside) && !changing(inside) {
		n.row = row
	}
	return n
}

// split cuts a name into its segments, each with the separator before it.
func split(text string, goNames bool) (parts, separators []string) {
	if goNames {
		parts = strings.Split(text, "/")
		return parts, append([]string{""}, slices.Repeat([]string{"/"}, len(parts)-1)...)
	}
	separators = []string{""}
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		separator := ""
		switch c := text[i]; {
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth = max(0, depth-1)
		case depth > 0:
		case c == '.', (c == '$' || c == '+') && strings.Contains(text[i:], "."):
			separator = text[i : i+1]
		case strings.HasPrefix(text[i:], "::"):
			separator = "::"
		}
		if separator != "" {
			parts, separators = append(parts, text[start:i]), append(separators, separator)
			start = i + len(separator)
			i = start - 1
		}
	}
	return append(parts, text[start:]), separators
}

// spellable reports whether a config can hold the segment as it is. It has no escape for a *, and a / starts
// a row unless it is part of a title.
func spellable(segment string) bool {
	return segment != "" && segment == strings.TrimSpace(segment) && utf8.ValidString(segment) &&
		!strings.ContainsAny(segment, "*{}^$") && (!strings.Contains(segment, "/") || strings.Contains(segment, " ")) &&
		!strings.ContainsFunc(segment, func(r rune) bool { return !unicode.IsPrint(r) }) &&
		strings.ContainsFunc(segment, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

var (
	plainRow = regexp.MustCompile(`^[A-Za-z][\w+:-]*$`)
	numbered = regexp.MustCompile(`(?i)^[^\pL]*$|^(test_?)?(case|row|run|seed|iter|iteration|attempt|test|n|i|true|false|none)[\W_]*\d*([\W_]|$)$|^case_\d+_|#\d+$|\d{5}|0x[\da-f]{4}`)
	token    = regexp.MustCompile(`[A-Za-z\d]{8,}`)
	hex      = regexp.MustCompile(`^[\da-f]+$`)
	digits   = regexp.MustCompile(`\d+`)
)

// changing reports whether a segment looks counted or random, and so may be another in the next run.
func changing(segment string) bool {
	return numbered.MatchString(segment) || slices.ContainsFunc(token.FindAllString(segment, -1), func(t string) bool {
		runs := len(digits.FindAllString(t, -1))
		return runs >= 3 || runs > 0 && hex.MatchString(t) || len(t) >= 12 && 5*len(words.Split(t)) > 2*len(t)
	})
}

func (n name) leaf() string { return n.segment(len(n.segments) - 1) }
