package seek

import (
	"regexp"
	"strings"
	"testing"

	"github.com/confrun/confrun/runners/internal/driver"
)

func TestAMatchIsFoundAcrossTheEdgeOfAWindow(t *testing.T) {
	for _, filler := range []string{"x", "\n"} {
		for lead := windowSize - 20; lead <= windowSize; lead++ {
			seeker := New([]*regexp.Regexp{regexp.MustCompile(`not\nimplemented`)})
			_, _ = seeker.Write([]byte(strings.Repeat(filler, lead) + "not\nimplemented" + strings.Repeat(filler, windowSize)))
			if found := seeker.Take(); len(found) != 1 || !strings.Contains(found[0].Said, "not\nimplemented") || len(found[0].Said) > driver.MaxMessage {
				t.Fatalf("after %d of %q: got %v", lead, filler, found)
			}
		}
	}
}

func TestTheEdgeOfAWindowIsNoEdgeOfALine(t *testing.T) {
	seeker := New([]*regexp.Regexp{regexp.MustCompile(`^x|x$`)})
	_, _ = seeker.Write([]byte(strings.Repeat("<"+strings.Repeat("x", 998)+">\n", 500)))
	if found := seeker.Take(); len(found) != 0 {
		t.Errorf("got %v", found)
	}
}

func TestTheShortCutAgreesWithItsPattern(t *testing.T) {
	texts := []string{"harness: x", "HARNESS: x", "dial 127.0.0.1:6379 Refused", "localhost:6379", "ab", "b", "\u212a", "\xff"}
	for _, source := range []string{`^harness:`, `(?i)harness: `, `(?i)(localhost|127\.0\.0\.1):6379\b.*refused`, `a?b$`, `(a|x*)b`, `(?i)k`, `\x{fffd}`, `(ab){0,2}`} {
		pattern := regexp.MustCompile(source)
		seeker := New([]*regexp.Regexp{pattern})
		for _, text := range texts {
			_, _ = seeker.Write([]byte("-\n" + text))
			if found := len(seeker.Take()) > 0; found != pattern.MatchString(text) {
				t.Errorf("%s in %q: found is %v", source, text, found)
			}
		}
	}
}
