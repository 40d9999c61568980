package infer

import (
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
	"github.com/confrun/confrun/plan"
)

// parent is what stands around a key in a test's name.
type parent struct{ group, prefix, suffix string }

func (p parent) String() string {
	if p.prefix == "" && p.suffix == "" {
		return p.group
	}
	return p.prefix + "*" + p.suffix
}

// brokerWords lists the words for transports in the parent, those of its group last.
func (p parent) brokerWords() []string {
	return lists.Mapped(transportWords.Find(p.suffix+" "+p.prefix+" "+p.group), func(w words.Word) string { return w.Lower })
}

func (in *inference) pattern(text string) plan.Pattern {
	if in.GoNames {
		return plan.Pattern{Text: text, Separator: "/"}
	}
	return plan.Pattern{Text: text, Separator: "."}
}

// cut is one way to read a name.
type cut struct {
	parent
	key string
}

// cutter lists the ways to read names. It remembers where the markers are, since segments repeat.
type cutter struct {
	*inference
	markers map[string][]words.Word
}

func newCutter(in *inference) cutter { return cutter{in, map[string][]words.Word{}} }

func (c cutter) markersIn(segment string) []words.Word {
	found, known := c.markers[segment]
	if !known {
		found = markers.Find(segment)
		c.markers[segment] = found
	}
	return found
}

// cuts gives a test's cuts whose keys lie within one segment, or with deep those whose keys run to its end.
func (c cutter) cuts(test int, deep bool) []cut {
	n := c.names[test]
	last := len(n.segments) - 1
	var found []cut
	for i, s := range n.segments {
		starts := []int{s.start}
		for _, marker := range c.markersIn(n.segment(i)) {
			if rest := strings.TrimLeft(n.segment(i)[marker.End:], "_-"); rest != "" {
				starts = append(starts, s.end-len(rest))
			}
		}
		ends := c.ends(n, i)
		if deep {
			ends = c.ends(n, last)
			if i < last && c.GoNames {
				ends = append(ends, end{n.segments[last-1].end, n.text[n.segments[last-1].end:]})
			}
		}
		for _, start := range starts {
			for _, e := range ends {
				if start >= e.at {
					continue
				}
				if key := n.text[start:e.at]; key == strings.TrimSpace(key) && !strings.Contains(key+e.suffix, "*") {
					found = append(found, cut{parent{c.Tests[test].Group, n.text[:start], e.suffix}, key})
				}
			}
		}
	}
	return found
}

// end is where a key may stop, and what of the parent follows it.
type end struct {
	at     int
	suffix string
}

// ends lists the ways in which a key may stop in a segment: at its end, before a marker that ends it, or
// before a subtest or a parameter row that names the parent.
func (c cutter) ends(n name, i int) []end {
	s := n.segments[i]
	found := []end{{s.end, ""}}
	if all := c.markersIn(n.segment(i)); len(all) > 0 && s.start+all[len(all)-1].End == s.end {
		at := s.start + len(strings.TrimRight(n.segment(i)[:all[len(all)-1].Start], "_- "))
		if at > s.start {
			found = append(found, end{at, n.text[at:s.end]})
		}
	}
	switch last := i == len(n.segments)-1; {
	case last && c.Rows && n.row != "":
		found = append(found, end{s.end, n.row})
	case !last && (c.GoNames || strings.HasPrefix(n.text[s.end:], "::")):
		found = append(found, end{s.end, n.text[s.end:n.segments[i+1].end]})
	}
	return found
}
