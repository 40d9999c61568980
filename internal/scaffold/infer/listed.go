package infer

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// listedRow is a row whose cells are known one by one, so that its tests' names need follow no rule.
type listedRow struct {
	word  string
	cells map[sharedTest][]int
	// parameter is the one that sets it apart, if any, and suffix what follows a test's name to select that.
	parameter, suffix string
}

func (r listedRow) tests() []int {
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(r.cells))...)))
}

// prefix gives what all of a row's names start with: whole segments, and more only where that names the transport.
func (in *inference) prefix(r listedRow) string {
	scopes := lists.Mapped(r.tests(), func(test int) []string { return pieces(in.scope(test)) })
	head, _ := common(scopes)
	text := strings.Join(scopes[0][:head], "")
	if parts, _ := split(text, in.GoNames); !transportWords.In(parts[len(parts)-1]) {
		return strings.TrimSuffix(text, parts[len(parts)-1])
	}
	return text
}

// prefixes cuts each row's prefix back to where it leaves the same words for a test as the fullest row does, if there is such a place.
func (in *inference) prefixes(rows []listedRow) []string {
	if len(rows) == 0 {
		return nil
	}
	fullest := slices.MaxFunc(rows, func(a, b listedRow) int { return cmp.Compare(len(a.cells), len(b.cells)) })
	skipped := len(in.prefix(fullest))
	return lists.Mapped(rows, func(r listedRow) string {
		own := in.prefix(r)
		for _, key := range inOrder([]listedRow{r}) {
			if theirs := fullest.cells[key]; theirs != nil {
				if before, alike := strings.CutSuffix(in.names[r.cells[key][0]].text, in.names[theirs[0]].text[skipped:]); alike && strings.HasPrefix(own, before) {
					return before
				}
			}
		}
		return own
	})
}

// inOrder lists the rows' keys as they are written: by file, by class, and then by line.
func inOrder(rows []listedRow) []sharedTest {
	all, ends := map[sharedTest]bool{}, map[[2]string]int{}
	for _, r := range rows {
		for key := range r.cells {
			class := [2]string{key.File, key.Class}
			all[key], ends[class] = true, max(ends[class], key.Line) // a class's first tests may be inherited
		}
	}
	return slices.SortedFunc(maps.Keys(all), func(a, b sharedTest) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(ends[[2]string{a.File, a.Class}], ends[[2]string{b.File, b.Class}]),
			cmp.Compare(a.Class, b.Class), cmp.Compare(a.Line, b.Line), cmp.Compare(a.leaf, b.leaf))
	})
}

// listedMatrix gives each row a name that ends in {{test}}, and its own word for each test that it calls differently.
func (in *inference) listedMatrix(transports [][]listedRow, origin Origin) Matrix {
	rows := slices.Concat(transports...)
	prefixes := in.prefixes(rows)
	var columns []column
	var spellings [][]string // by column and row
	var uneven, idle, ambiguous []string
	matrix := Matrix{Origin: origin}
	for _, key := range inOrder(rows) {
		cells := lists.Mapped(rows, func(r listedRow) []int { return r.cells[key] })
		own := make([]string, len(rows))
		for i, tests := range cells {
			if len(tests) > 0 {
				own[i] = in.names[tests[0]].text[len(prefixes[i]):]
			}
		}
		usual := lists.Commonest(lists.Kept(own, func(text string) bool { return text != "" }))
		own = lists.Mapped(own, func(text string) string { return cmp.Or(text, usual) })
		states := lists.Mapped(cells, in.stateOf)
		switch {
		case slices.Contains(states, mixed):
			uneven = append(uneven, usual)
		case !slices.Contains(states, ran):
			idle = append(idle, usual)
		case !in.takesOnly(rows, prefixes, own, cells):
			ambiguous = append(ambiguous, usual)
		case len(columns) == mostBehaviours:
			matrix.Doubts = []string{fmt.Sprintf("The first %d tests became behaviours, and the others are left to rest.", mostBehaviours)}
		default:
			c := column{test: usual, label: usual, group: key.Class, cells: cells, count: 1}
			if key.Class != "" {
				c.label = className(key.Class) + "." + key.leaf
			}
			columns, spellings = append(columns, c), append(spellings, own)
			matrix.Gaps += lists.Count(states, func(s state) bool { return s != ran })
		}
	}
	if len(columns) == 0 {
		return Matrix{}
	}
	if columns[0].group == "" {
		in.ownGroups(columns)
	}
	var ids []string
	matrix.Classes, ids = in.classes(columns, 1)
	at := 0
	for _, own := range transports {
		t := Transport{Broker: own[0].word}
		for range own {
			c := Configuration{TestName: prefixes[at] + "{{test}}" + rows[at].suffix, Words: map[string]string{}}
			for i, column := range columns {
				if t.Tests = append(t.Tests, column.cells[at]...); spellings[i][at] != column.test {
					c.Words[ids[i]] = spellings[i][at]
				}
			}
			t.Configurations = append(t.Configurations, c)
			at++
		}
		if len(t.Tests) > 0 {
			matrix.Transports = append(matrix.Transports, in.named(t, own))
		}
	}
	in.setRivalsApart(matrix.Transports)
	matrix.Brokers = in.brokersOf(matrix.Transports)
	matrix.Doubts = slices.Concat(matrix.Doubts, leftToRest(unevenReason, uneven), leftToRest("they skipped in every row", idle),
		leftToRest("their names would take other tests too", ambiguous))
	return matrix
}

// takesOnly reports whether each row's pattern takes no test but its cell's. Where a cell is empty it could take a mocked one.
func (in *inference) takesOnly(rows []listedRow, prefixes, spellings []string, cells [][]int) bool {
	for i, r := range rows {
		for _, tests := range r.cells {
			if len(in.matching(parent{group: in.Tests[tests[0]].Group, prefix: prefixes[i], suffix: r.suffix}, spellings[i])) > len(cells[i]) {
				return false
			}
			break
		}
	}
	return true
}

// named names a transport for its broker, and its configurations by the words in which their tests' parents differ.
func (in *inference) named(t Transport, rows []listedRow) Transport {
	t.Label = in.nameFor(t.Broker, t.Tests)
	if len(rows) == 1 {
		t.Name, t.Words, t.Configurations = t.Configurations[0].TestName, t.Configurations[0].Words, nil
		return t
	}
	names := lists.Mapped(rows, func(r listedRow) string { return identifier(r.parameter) })
	if slices.Contains(names, "") || !slices.Equal(names, Distinct(names)) {
		names = rowNames(lists.Mapped(rows, func(r listedRow) []string { return []string{in.scope(r.tests()[0]), r.parameter} }))
	}
	for i, name := range names {
		t.Configurations[i].Name = name
	}
	return t
}

// setRivalsApart adds its folder to the name of each transport that shares its broker with another.
func (in *inference) setRivalsApart(transports []Transport) {
	_, uses := lists.Tally(transports, func(t Transport) []string { return []string{t.Label} })
	for i, t := range transports {
		if folder := identifier(path.Base(path.Dir(in.Tests[t.Tests[0]].File))); uses[t.Label] > 1 && folder != t.Label {
			transports[i].Label = strings.Trim(t.Label+"-"+folder, "-")
		}
	}
}

const unevenReason = "only some of their tests ran, which is neither a pass nor N/A"

func leftToRest(reason string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Left to rest, since %s: %s.", reason, lists.Some(names))}
}
