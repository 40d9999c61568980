package logs

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	mask = "***"
	// shortestPiece is the least length at which part of a secret is hidden: one of its lines, or what an
	// excerpt left of it. Anything shorter gives little away, and matches mostly by chance.
	shortestPiece = 4
)

var (
	// passwordInURL also takes "user:password@tcp(host)/db", and a token in place of the user.
	passwordInURL = regexp.MustCompile(`://[^:/@\s]*:([^\s,]+)@|://([^:/@\s]+)@|^[^:/@\s]+:([^/\s]\S*)@`)
	// passwordInSettings takes name=value in connection strings, queries and JAAS lines, and JSON members.
	passwordInSettings = regexp.MustCompile(
		`(?i)(?:password|passwd|pwd|secret|token|key|signature|\bsig)"?\s*(?:=|"\s*:)\s*(?:"((?:[^"\\]|\\.)+)"|'([^']+)'|\{([^}]+)\}|(([^;&,\s]+)[^;\n]*))`)
)

// Redactor hides secrets in text: those that it was given, and the password in any URL. A nil Redactor hides nothing.
type Redactor struct{ forms []string }

// NewRedactor makes a Redactor for the given values. It also hides each line of a secret that has
// several, the password inside a URL or connection string, and the URL-escaped and quoted forms of all these.
func NewRedactor(secrets []string) *Redactor {
	var forms []string
	for _, secret := range secrets {
		for _, piece := range pieces(secret) {
			forms = append(forms, spellings(piece)...)
		}
	}
	forms = slices.DeleteFunc(forms, func(form string) bool { return strings.TrimSpace(form) == "" })
	slices.Sort(forms)
	return &Redactor{slices.Compact(forms)}
}

func pieces(secret string) []string {
	found := []string{secret, strings.TrimSpace(secret)}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestPiece {
			found = append(found, line)
		}
	}
	for _, pattern := range []*regexp.Regexp{passwordInURL, passwordInSettings} {
		for _, match := range pattern.FindAllStringSubmatch(secret, -1) {
			for _, password := range match[1:] {
				unescaped, _ := url.PathUnescape(password)
				found = append(found, password, unescaped)
			}
		}
	}
	return found
}

func spellings(text string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	asJSON, _ := json.Marshal(text) // a string always encodes
	return []string{
		text, Clean(text, math.MaxInt),
		url.QueryEscape(text), url.PathEscape(text), url.User(text).String(),
		inner(strconv.Quote(text)), inner(strconv.QuoteToASCII(text)), inner(string(asJSON)),
	}
}

// Redact replaces each secret with "***", and likewise the part of one that stands beside an
// excerpt's "…". Make text plain first: an escape sequence could split a secret.
func (r *Redactor) Redact(text string) string {
	if r == nil {
		return text
	}
	passwords := urlPasswords(text)
	if len(r.forms)+len(passwords) == 0 {
		return text
	}
	// Secrets may overlap, so all are found before any is replaced.
	hidden := make([]bool, len(text))
	hide := func(from, to int) {
		for i := from; i < to; i++ {
			hidden[i] = true
		}
	}
	for _, span := range passwords {
		hide(span[0], span[1])
	}
	cuts := occurrences(text, ellipsis)
	for _, form := range r.forms {
		done := 0
		for _, at := range occurrences(text, form) {
			hide(max(at, done), at+len(form))
			done = at + len(form)
		}
		for _, cut := range cuts {
			after := cut + len(ellipsis)
			for n := min(len(form)-1, max(cut, len(text)-after)); n >= shortestPiece; n-- {
				if strings.HasSuffix(text[:cut], form[:n]) {
					hide(cut-n, cut)
				}
				if strings.HasPrefix(text[after:], form[len(form)-n:]) {
					hide(after, after+n)
				}
			}
		}
	}
	var out strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			out.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			out.WriteString(mask)
		}
	}
	return out.String()
}

// occurrences lists every place at which part starts, overlapping ones too.
func occurrences(text, part string) []int {
	var places []int
	for from := 0; ; {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return places
		}
		places = append(places, from+i)
		from += i + 1
	}
}

// Copy copies a log of any size with its secrets hidden. Where an escape sequence splits a secret, that part is made plain.
func (r *Redactor) Copy(dst io.Writer, src io.Reader) error {
	const block = 256 << 10
	if r == nil {
		_, err := io.Copy(dst, src)
		return err
	}
	overlap := longestURL // a secret may lie across the end of a block, with colours in it
	for _, form := range r.forms {
		overlap = max(overlap, 4*len(form))
	}
	held, in := "", make([]byte, block)
	for {
		n, err := io.ReadFull(src, in)
		text := r.Redact(held + string(in[:n]))
		var plain strings.Builder
		if strings.Contains(text, "\x1b") && Copy(&plain, strings.NewReader(text)) == nil && r.Redact(plain.String()) != plain.String() {
			text = r.Redact(plain.String())
		}
		ended, cut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF), max(0, len(text)-overlap)
		if ended {
			cut, err = len(text), nil
		}
		_, failure := io.WriteString(dst, text[:cut])
		if held, err = text[cut:], cmp.Or(err, failure); ended || err != nil {
			return err
		}
	}
}
