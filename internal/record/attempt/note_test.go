package attempt

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/record/gist"
)

// said gives the note of a test that logged the lines, of which those that start with "!" are marked as errors.
func said(lines ...string) *Note {
	same := func(line string) string { return line }
	builder := gist.Builder{Limit: 4, Plain: same, Portable: same}
	for _, line := range lines {
		kind := gist.Message
		if strings.HasPrefix(line, "!") {
			kind = gist.Error
		}
		builder.Add(kind, "a_test.go", []byte(strings.TrimPrefix(line, "!")))
	}
	return &Note{File: "suite/last_test.go", Gist: builder.Gist(false)}
}

func TestSameError(t *testing.T) {
	long := strings.Repeat("many words ", 200)
	only := func(message string) *Note { return &Note{File: "suite/a_test.go", Message: message} }
	for name, c := range map[string]struct {
		now, recorded *Note
		want          bool
	}{
		"another order, and more polls":      {said("lost", "poll 1.", "poll 2..."), said("poll 7.", "lost"), true},
		"one more line":                      {said("poll", "lost", "duplicated"), said("poll", "lost"), false},
		"another error past the limit":       {said("g", "h", "i", "j", "lost"), said("g", "h", "i", "j", "duplicated"), false},
		"other logs beside a marked error":   {said("rebalancing", "!lost"), said("!lost"), true},
		"another marked error":               {said("lost", "!early"), said("!lost", "early"), false},
		"marks on one side":                  {said("poll", "!lost"), said("poll", "lost"), true},
		"one message that is still said":     {said("poll", "got 1", "want 2"), only("got 3\nwant 4"), true},
		"one message that is said in part":   {said("poll", "got 1"), only("got 3\nwant 4"), false},
		"one message, from another file":     {said("lost"), &Note{File: "b_test.go", Message: "lost"}, false},
		"one message, cut in its first line": {said(long), only(long[:1021] + "…"), true},
		"one message, cut in a later line":   {said("lost", "the rest"), only("lost\nthe re…"), true},
		"no message":                         {said("lost"), only(""), false},
		"no gists, and a late difference":    {only(long + "lost"), only(long + "early"), false},
		"no gists, and more polls":           {only("poll 1\npoll 2\nlost"), only("poll 1\nlost"), true},
		"no gists, and other cuts":           {only(long[:900] + "…"), only(long[:1000] + "…"), true},
	} {
		if got := c.now.SameError(c.recorded); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestANoteNamesItsPlaceOnce(t *testing.T) {
	for message, want := range map[string]string{"lost": "T: a.go:2: lost", "a.go:1: sent\na.go:2: lost": "T: a.go:1: sent\na.go:2: lost"} {
		if got := (&Note{Test: "T", File: "a.go", Line: 2, Message: message}).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
