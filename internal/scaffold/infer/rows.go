package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
)

// row is one configuration: its parents, one for each of its transport's variants.
type row struct {
	name    string
	parents []parent
}

// layout is one transport's rows.
type layout struct {
	label, broker string
	variants      []string
	rows          []row
}

// matrix sorts the parents into rows, and the keys into classes.
func (f *family) matrix() Matrix {
	f.narrow()
	f.dropOverlaps()
	var doubts []string
	if len(f.keys) > mostBehaviours {
		doubts = append(doubts, fmt.Sprintf("Of %d names that recur, the first %d became behaviours, and the others are left to rest.", len(f.keys), mostBehaviours))
		f.keys = f.keys[:mostBehaviours]
	}
	var layouts []layout
	for before := -1; before != len(f.keys)+len(f.parents); {
		before = len(f.keys) + len(f.parents)
		f.prune()
		layouts = f.layouts()
		f.dropUneven(layouts)
	}
	if len(f.keys) == 0 {
		return Matrix{}
	}
	matrix := Matrix{Origin: Recurring, Doubts: append(doubts, f.doubts()...)}
	var rows []row
	for _, l := range layouts {
		matrix.Transports, rows = append(matrix.Transports, f.transport(l)), append(rows, l.rows...)
	}
	for _, r := range rows {
		matrix.Gaps += lists.Count(f.keys, func(key string) bool { return f.state(r.parents[0], key) != ran })
	}
	matrix.Classes, _ = f.classes(f.columns(rows), slices.Max(lists.Mapped(rows, func(r row) int { return len(r.parents) })))
	matrix.Brokers = f.brokersOf(matrix.Transports)
	for p, word := range ownWords(f.idle) {
		if broker.Called(word) != nil {
			matrix.Idle = append(matrix.Idle, p.String())
		}
	}
	slices.Sort(matrix.Idle)
	return matrix
}

func (f *family) columns(rows []row) []column {
	columns := lists.Mapped(f.keys, func(key string) column {
		cell := func(p parent) []int { return f.cells[cut{p, key}] }
		return column{
			test: key, label: key, count: f.count(lists.Mapped(f.parents, cell)),
			cells: lists.Mapped(rows, func(r row) []int { return slices.Concat(lists.Mapped(r.parents, cell)...) }),
		}
	})
	f.ownGroups(columns)
	return columns
}

func (f *family) doubts() []string {
	taken := map[int]bool{}
	for _, test := range f.tests() {
		taken[test] = true
	}
	strays := slices.DeleteFunc(slices.Clone(f.strays), func(p parent) bool {
		return !slices.ContainsFunc(f.keys, func(key string) bool {
			return slices.ContainsFunc(f.matching(p, key), func(test int) bool { return !taken[test] })
		})
	})
	return slices.Concat(
		leftToRest(unevenReason, f.uneven),
		leftToRest("they talk to no broker", lists.Mapped(f.fakes, parent.String)),
		leftToRest("all their tests skipped", lists.Mapped(f.idle, parent.String)),
		leftToRest("they have too few of the behaviours to be rows", lists.Mapped(strays, parent.String)),
	)
}

// dropOverlaps drops a key whose pattern could take another's test in the same row, which a config may not have.
func (f *family) dropOverlaps() {
	suffixes, _ := lists.Tally(f.parents, func(p parent) []string { return []string{p.suffix} })
	owners := map[string]string{}
	for _, key := range f.keys {
		for _, suffix := range suffixes {
			owners[key+suffix] = cmp.Or(owners[key+suffix], key)
		}
	}
	f.keys = slices.DeleteFunc(f.keys, func(key string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool {
			text := key + suffix
			for end := 1; end <= len(text); end++ {
				if owner, known := owners[text[:end]]; known && owner != key && f.pattern(text[:end]).Match(text) {
					return true
				}
			}
			return false
		})
	})
}

// unevenIn reports whether a key ran in one variant of a row and not in another.
func (f *family) unevenIn(rows []row, key string) bool {
	return slices.ContainsFunc(rows, func(r row) bool {
		return slices.ContainsFunc(r.parents, func(p parent) bool { return f.state(p, key) != f.state(r.parents[0], key) })
	})
}

func (f *family) dropUneven(layouts []layout) {
	f.keys = slices.DeleteFunc(f.keys, func(key string) bool {
		uneven := slices.ContainsFunc(layouts, func(l layout) bool { return f.unevenIn(l.rows, key) })
		if uneven {
			f.uneven = append(f.uneven, key)
		}
		return uneven
	})
}

// layouts makes a transport of the parents that share a group and a broker.
func (f *family) layouts() []layout {
	var layouts []layout
	own := ownWords(f.parents)
	for _, group := range lists.Grouped(f.parents, func(p parent) string { return p.group }) {
		for _, parents := range lists.Grouped(group, func(p parent) [2]string { return [2]string{kind(own[p]), f.seenToTalkTo(f.testsUnder(p))} }) {
			l := f.withVariants(parents)
			l.label, l.broker = own[parents[0]], own[parents[0]]
			if slices.ContainsFunc(parents, func(p parent) bool { return own[p] != l.label }) {
				l.label = kind(l.label) // each is named for a client of the broker
			}
			layouts = append(layouts, l)
		}
	}
	return layouts
}

// differences gives each parent's segments, without those at either end that all of them have.
func (f *family) differences(parents []parent) map[parent][]string {
	segments := func(text string) []string {
		parts, _ := split(text, f.GoNames)
		return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	}
	before := trimCommon(lists.Mapped(parents, func(p parent) []string { return segments(p.prefix) }))
	after := trimCommon(lists.Mapped(parents, func(p parent) []string { return segments(p.suffix) }))
	parts := map[parent][]string{}
	for i, p := range parents {
		parts[p] = slices.Concat(before[i], after[i])
	}
	return parts
}

func withoutVariant(part string) string { return strings.Trim(variantWords.Remove(part), "_-[]") }

// withVariants makes variants of the words for those, if each row then has all of them. Otherwise each parent is a row.
func (f *family) withVariants(parents []parent) layout {
	parts := f.differences(parents)
	// A few behaviours that one variant lacks are worth less than the variants.
	if l, regular := arrange(parents, parts); regular && len(l.variants) > 1 &&
		4*lists.Count(f.keys, func(key string) bool { return f.unevenIn(l.rows, key) }) <= len(f.keys) {
		return l
	}
	l := layout{rows: lists.Mapped(parents, func(p parent) row { return row{parents: []parent{p}} })}
	for i, name := range rowNames(lists.Mapped(parents, func(p parent) []string { return parts[p] })) {
		l.rows[i].name = name
	}
	return l
}

// arrange makes a row of the parents that differ only in their variant. It is regular if each row has each variant once.
func arrange(parents []parent, parts map[parent][]string) (l layout, regular bool) {
	variantOf := func(p parent) string {
		text := strings.Join(parts[p], " ")
		if found := variantWords.Find(text); len(found) > 0 {
			return text[found[0].Start:found[0].End]
		}
		return "Sync" // what a name without such a word means beside one that says Async
	}
	othersOf := func(p parent) []string { return lists.Mapped(parts[p], withoutVariant) }
	l.variants, _ = lists.Tally(parents, func(p parent) []string { return []string{variantOf(p)} })
	if !slices.Equal(l.variants, Distinct(l.variants)) {
		return l, false
	}
	groups := lists.Grouped(parents, func(p parent) string { return identifier(strings.Join(othersOf(p), " ")) })
	names := rowNames(lists.Mapped(groups, func(group []parent) []string { return othersOf(group[0]) }))
	for i, group := range groups {
		slices.SortStableFunc(group, func(a, b parent) int {
			return cmp.Compare(slices.Index(l.variants, variantOf(a)), slices.Index(l.variants, variantOf(b)))
		})
		if !slices.Equal(lists.Mapped(group, variantOf), l.variants) {
			return l, false
		}
		l.rows = append(l.rows, row{names[i], group})
	}
	return l, true
}

func (f *family) transport(l layout) Transport {
	t := Transport{Label: l.label, Broker: l.broker, Variants: l.variants}
	for _, r := range l.rows {
		t.Tests = append(t.Tests, f.testsUnder(r.parents...)...)
		t.Configurations = append(t.Configurations, Configuration{Name: r.name, TestName: nameTemplate(r.parents, l.variants)})
	}
	t.Label = f.nameFor(t.Label, t.Tests)
	if len(t.Configurations) == 1 {
		t.Name, t.Configurations = t.Configurations[0].TestName, nil
	} else if t.Name = sharedTemplate(t.Configurations); t.Name != "" {
		for i := range t.Configurations {
			t.Configurations[i].TestName = ""
		}
	}
	return t
}
