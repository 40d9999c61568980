package ledger

import (
	"bytes"
	"regexp"

	"github.com/confrun/confrun/plan"
)

// usualMarker is the length of git's conflict markers, unless `conflict-marker-size` sets another.
const usualMarker = 7

var opening = regexp.MustCompile(`(?m)^<+ `)

// HasConflict reports whether git has left a conflict in a file. It passes over short markers, which could be Markdown.
func HasConflict(content []byte) bool { return conflictAt(content, usualMarker) >= 0 }

// HasMarkers is HasConflict for a file that git holds unmerged, where markers of any length count.
func HasMarkers(content []byte) bool { return conflictAt(content, 1) >= 0 }

// conflictAt gives the offset of the first conflict whose markers are at least so long, or -1.
func conflictAt(content []byte, shortest int) int {
	if !bytes.Contains(content, append(bytes.Repeat([]byte("<"), shortest), ' ')) {
		return -1
	}
	seen := map[int]bool{}
	for _, at := range opening.FindAllIndex(content, -1) {
		size := at[1] - at[0] - 1
		if size < shortest || seen[size] {
			continue
		}
		seen[size] = true
		line := func(mark string) []byte { return append([]byte("\n"), bytes.Repeat([]byte(mark), size)...) }
		if _, rest, _ := bytes.Cut(content[at[1]:], line("=")); bytes.Contains(rest, append(line(">"), ' ')) {
			return at[0]
		}
	}
	return -1
}

func conflictError(name string, content []byte) error {
	at := conflictAt(content, usualMarker)
	if at < 0 {
		return nil
	}
	return &plan.Error{File: name, Line: 1 + bytes.Count(content[:at], []byte("\n")), Message: "git has left a conflict here; `confrun ledger resolve` settles it"}
}
