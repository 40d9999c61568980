package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
)

// readSplit gives the patterns of each part, as they were written.
func readSplit(v value) [][]string {
	return mapped(v.items(), func(part value) []string {
		texts := mapped(part.items(), value.line)
		if len(texts) == 0 {
			part.fail("a part of split names no test; list some patterns in it, or remove it")
		}
		return texts
	})
}

// patternOf reads a pattern that is written without placeholders.
func (t *Transport) patternOf(text string, at value) Pattern {
	if len(text) > maxPatternLength {
		at.fail("the pattern has more than %d bytes; shorten it with *", maxPatternLength)
		text = text[:1] // so that no check spends time on it
	}
	if runnerinfo.Named(t.Runner).GoNames {
		return Pattern{strings.ReplaceAll(text, " ", "_"), "/"}
	}
	return Pattern{text, "."}
}

// splitRest gives the transport's rest units: first the one that keeps whatever no part names, and then the parts.
func (t *transportKeys) splitRest(whole Unit) []Unit {
	if len(t.Split) == 0 {
		return []Unit{whole}
	}
	parts := t.partPatterns(whole.Rest)
	if t.splitAt.r.err != nil {
		return nil
	}
	quarantine := t.shareQuarantine(whole.Rest, parts)
	units := make([]Unit, len(parts)+1)
	for i := range units {
		rest := *whole.Rest
		rest.Quarantine = mapped(quarantine[i], func(entry int) Quarantined { return whole.Rest.Quarantine[entry] })
		rest.Quarantined = mapped(quarantine[i], func(entry int) Pattern { return whole.Rest.Quarantined[entry] })
		units[i] = whole
		units[i].Rest = &rest
		if i == 0 {
			rest.InParts = slices.Concat(parts...)
			continue
		}
		rest.IsPart, rest.Within = true, parts[i-1]
		units[i].ID = fmt.Sprintf("%s-%d", whole.ID, i+1)
		units[i].Expected = []Expectation{{Behaviour: RestName}} // its tests may all have been deleted or renamed
	}
	return units
}

// partPatterns refuses a pattern that would run a test twice, or one that is not the rest unit's to give away.
func (t *transportKeys) partPatterns(whole *Rest) (parts [][]Pattern) {
	var all []Pattern
	var places []value
	for _, part := range t.splitAt.items() {
		patterns := mapped(part.items(), func(item value) Pattern { return t.patternOf(item.line(), item) })
		parts, all, places = append(parts, patterns), append(all, patterns...), append(places, part.items()...)
	}
	if len(all) > maxRowTests {
		t.splitAt.fail("split has %d patterns, and the limit is %d; name files or classes, and not single tests", len(all), maxRowTests)
		return nil
	}
	for i, p := range all {
		if !whole.Takes(p.Text) {
			places[i].fail("%q is not among the tests of the rest unit of %s, since another unit takes it; remove it from split", p.Text, t.Name)
		}
	}
	if i, j, found := firstOverlap(all, func(int, int) bool { return false }); found {
		places[j].fail("%q and %q in split could match the same test; remove one, or narrow it", all[i].Text, all[j].Text)
	}
	return parts
}

// shareQuarantine gives the indexes of the quarantine's entries, for the remainder and then for each part. An entry must
// lie within one of them, which can then tell whether it is still needed.
func (t *transportKeys) shareQuarantine(whole *Rest, parts [][]Pattern) [][]int {
	shares := make([][]int, len(parts)+1)
	for entry, quarantined := range whole.Quarantined {
		owner := 0
		for i, part := range parts {
			for _, p := range part {
				if p.Match(quarantined.Text) {
					owner = i + 1
				} else if overlaps(p, quarantined) {
					t.quarantineAt.items()[entry].fail("%q lies partly in %q, which split runs apart; narrow it, or remove that pattern from split", quarantined.Text, p.Text)
				}
			}
		}
		shares[owner] = append(shares[owner], entry)
	}
	return shares
}

// Accounts reports whether the unit's run has to find the tests that no unit takes.
func (u Unit) Accounts() bool { return u.Rest != nil && u.Rest.Claims != nil && !u.Rest.IsPart }
