package gist

import (
	"strings"
	"testing"
)

// of takes lines that start with E for an error, M for another message and P for what was printed.
func of(lines string, crowded bool) string {
	b := Builder{Limit: 100, Plain: strings.Clone, Portable: strings.Clone}
	for line := range strings.SplitSeq(lines, ";") {
		b.Add(map[byte]Kind{'E': Error, 'M': Message, 'P': Printed}[line[0]], "", []byte(line[2:]))
	}
	return b.Gist(crowded)
}

func TestWhichFailuresAreTheSame(t *testing.T) {
	for _, c := range []struct {
		one, other    string
		crowded, same bool
	}{
		{one: "M lost 17;M waiting", other: "M waiting;M waiting;M lost 18", same: true},
		{one: "M lost", other: "M refused"},
		{one: "M lost", other: "M lost;M refused"},
		{one: "E lost;M waiting", other: "E lost;M polling", same: true},
		{one: "E lost", other: "E lost;E refused"},
		{one: "M lost;P one thing", other: "M lost;P another"},
		{one: "M lost;P one thing", other: "M lost;P another", crowded: true, same: true},
		{one: "P one thing", other: "P another", crowded: true},
	} {
		if got := Same(Brief(of(c.one, false)), of(c.other, c.crowded)); got != c.same {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAGistHoldsTheLinesThatWereSaid(t *testing.T) {
	said := of("M waiting;M message 17 was lost", false)
	if !Holds(said, "message 5 was lost") || Holds(said, "it was refused") || Holds(Brief(said), "waiting") {
		t.Errorf("got %s", said)
	}
}
