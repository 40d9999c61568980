package logs

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEndsKeepsBothWithinItsLimit(t *testing.T) {
	for _, middle := range []string{"é", "a line\n", "\xff"} {
		for count := range 200 {
			ends := Ends{Limit: 64}
			ends.Add([]byte("start "))
			for range count {
				ends.Add([]byte(middle))
			}
			ends.Add([]byte(" end\n"))
			got, whole := ends.String(), Clean("start "+strings.Repeat(middle, count)+" end", 1<<20)
			cut := strings.HasPrefix(got, "start ") && strings.HasSuffix(got, " end") && strings.Count(got, ellipsis) == 1
			if len(got) > ends.Limit || ends.Len() > 4*ends.Limit || !utf8.ValidString(got) || got != whole && (len(whole) <= ends.Limit || !cut) {
				t.Fatalf("%d of %q: got %q", count, middle, got)
			}
		}
	}
}
