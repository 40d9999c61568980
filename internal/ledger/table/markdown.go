package table

import (
	"html"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var (
	link    = regexp.MustCompile(`\[([^\[\]\\]*)\]\([^()]*\)`)
	escaped = regexp.MustCompile(`\\[[:punct:]]|&#?\w{1,10};`)
)

// Plain gives the text that a reader sees in a table cell.
func Plain(raw string) string {
	text := Squeeze(raw)
	if !strings.ContainsAny(text, "*_`[\\&") {
		return text
	}
	text = link.ReplaceAllString(text, "$1")
	for len(text) > 2 && text[0] == text[len(text)-1] && strings.IndexByte("*_`", text[0]) >= 0 {
		text = text[1 : len(text)-1]
	}
	return Squeeze(escaped.ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '\\' {
			return found[1:]
		}
		return html.UnescapeString(found)
	}))
}

// Squeeze turns each run of blanks and invisible characters into one space, and trims the ends.
func Squeeze(text string) string {
	// Nearly every cell is plain ASCII, and a large ledger has thousands.
	text = strings.Trim(text, " ")
	if !strings.Contains(text, "  ") && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
	}), " ")
}

// Escape writes text so that Markdown shows it as it is, within one cell.
func Escape(text string) string {
	runes := []rune(Squeeze(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		// An underscore within a word is no emphasis, and names are full of them.
		if strings.ContainsRune("\\`*[]<|&~$", r) || r == '_' && (!inWord(i-1) || !inWord(i+1)) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

var slashSpacing = strings.NewReplacer(" / ", "/", " /", "/", "/ ", "/", "‑", "-", "–", "-")

// Key is the form in which the names of rows and columns are compared.
func Key(name string) string {
	return slashSpacing.Replace(strings.ToLower(norm.NFC.String(Squeeze(name))))
}
