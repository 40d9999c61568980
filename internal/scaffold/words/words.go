// Package words splits the names of tests, files and variables into words, whatever their style.
package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Word is a part of a text.
type Word struct {
	Lower      string
	Start, End int
}

// Split finds the words of TestNATSRequeue, test_nats_requeue or "nats requeue". A number is a word.
func Split(text string) []Word {
	var found []Word
	start, previous := -1, ' '
	end := func(at int) {
		if start >= 0 {
			found = append(found, Word{strings.ToLower(text[start:at]), start, at})
		}
		start = -1
	}
	for i, r := range text {
		next, _ := utf8.DecodeRuneInString(text[min(len(text), i+utf8.RuneLen(r)):])
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if !inWord || unicode.IsDigit(r) != unicode.IsDigit(previous) || unicode.IsUpper(r) && (unicode.IsLower(previous) || unicode.IsLower(next)) {
			end(i)
		}
		if inWord && start < 0 {
			start = i
		}
		previous = r
	}
	end(len(text))
	return found
}

// Plain gives the words in lower case, with one space between them.
func Plain(text string) string {
	var lower []string
	for _, word := range Split(text) {
		lower = append(lower, word.Lower)
	}
	return strings.Join(lower, " ")
}

// Set is a vocabulary, in lower case.
type Set []string

// Of makes a set of the words in a list that spaces separate.
func Of(list string) Set { return strings.Fields(list) }

// Find gives the set's words in the text. Up to three neighbours count as one, as in RabbitMQ or in_memory.
func (s Set) Find(text string) []Word {
	const mostJoined = 3
	var found []Word
	all := Split(text)
	for i := 0; i < len(all); i++ {
		joined, longest := "", -1
		var match Word
		for j := i; j < min(len(all), i+mostJoined) && (j == i || all[j].Start == all[j-1].End || text[all[j-1].End:all[j].Start] == "_"); j++ {
			if joined += all[j].Lower; slices.Contains(s, joined) {
				match, longest = Word{joined, all[i].Start, all[j].End}, j
			}
		}
		if longest >= 0 {
			found, i = append(found, match), longest
		}
	}
	return found
}

// In reports whether the text has one of the set's words.
func (s Set) In(text string) bool { return len(s.Find(text)) > 0 }

// Remove gives the text without the set's words.
func (s Set) Remove(text string) string {
	for _, word := range slices.Backward(s.Find(text)) {
		text = text[:word.Start] + text[word.End:]
	}
	return text
}
