package infer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
)

// sharedTest is a test as it is written, whichever parents run it.
type sharedTest struct {
	Definition
	leaf string
}

// use is one parent's run of a shared class, or of a file of shared tests.
type use struct {
	origin Definition // without a line
	cells  map[sharedTest][]int
	tests  []int
	word   string // for a transport, in its name or its path
	talks  string
}

// sharedSuites gives a matrix for each folder whose tests other files or classes run.
func (in *inference) sharedSuites() []Matrix {
	return lists.Mapped(lists.Grouped(in.uses(), func(u *use) string {
		if in.Spells != nil {
			return ""
		}
		return path.Dir(u.origin.File)
	}), in.sharedSuite)
}

// spelled reports whether a pattern can name the test and its parameter rows, and no others.
func (in *inference) spelled(test int) bool {
	n := in.names[test]
	return len(n.segments) > 0 && (n.whole || strings.ContainsRune("[({", rune(in.Tests[test].Name[len(n.text)])))
}

func (in *inference) uses() (uses []*use) {
	type inFile struct {
		file string
		sharedTest
	}
	type parent struct {
		file   string
		origin Definition
		nth    int
	}
	var shared []int
	leaves, files := map[Definition][]string{}, map[sharedTest][]string{}
	for i, t := range in.Tests {
		if t.Defined.File != "" && (t.Defined.File != t.File || t.Defined.Class != "") && in.spelled(i) && in.chosen(i) {
			key := sharedTest{t.Defined, in.names[i].leaf()}
			shared, leaves[t.Defined], files[key] = append(shared, i), lists.Added(leaves[t.Defined], key.leaf), lists.Added(files[key], t.File)
		}
	}
	names, byParent := map[inFile][]string{}, map[parent]*use{}
	for _, i := range shared {
		t := in.Tests[i]
		key := sharedTest{t.Defined, in.names[i].leaf()}
		if len(leaves[t.Defined]) > 1 && len(files[key]) == 1 && t.Defined.Class == "" {
			continue // a helper that declares whatever test it is given
		}
		at := inFile{t.File, key}
		names[at] = lists.Added(names[at], in.names[i].text)
		p := parent{t.File, Definition{File: t.Defined.File, Class: t.Defined.Class}, slices.Index(names[at], in.names[i].text)}
		if byParent[p] == nil {
			byParent[p] = &use{origin: p.origin, cells: map[sharedTest][]int{}}
			uses = append(uses, byParent[p])
		}
		byParent[p].cells[key], byParent[p].tests = append(byParent[p].cells[key], i), append(byParent[p].tests, i)
	}
	// A base class that one class beside it inherits is shared with nobody.
	return lists.Kept(uses, func(u *use) bool {
		return u.origin.File != in.Tests[u.tests[0]].File || lists.Count(uses, func(other *use) bool { return other.origin == u.origin }) > 1
	})
}

// scope gives the test's name up to its last segment.
func (in *inference) scope(test int) string {
	n := in.names[test]
	return n.text[:n.segments[len(n.segments)-1].start]
}

func (in *inference) sharedSuite(uses []*use) Matrix {
	parentOf := func(u *use) parent { return parent{group: in.Tests[u.tests[0]].File, prefix: in.scope(u.tests[0])} }
	own := ownWords(lists.Mapped(uses, parentOf))
	for _, u := range uses {
		u.word, u.talks = own[parentOf(u)], in.talksTo(u.tests)
	}
	someTalk := slices.ContainsFunc(uses, func(u *use) bool { return u.talks != "" })
	var idle, mocked []string
	uses = slices.DeleteFunc(uses, func(u *use) bool {
		name := strings.TrimSuffix(in.scope(u.tests[0]), ".")
		switch {
		case !slices.ContainsFunc(u.tests, func(test int) bool { return !in.Tests[test].Skipped }):
			idle = append(idle, name)
		case in.mocked(u.word, u.tests, someTalk):
			mocked = append(mocked, name)
		default:
			return false
		}
		return true
	})
	var transports [][]listedRow
	for _, together := range lists.Grouped(uses, func(u *use) [2]string {
		return [2]string{cmp.Or(u.talks, kind(u.word)), path.Dir(in.Tests[u.tests[0]].File)}
	}) {
		rows := slices.Concat(lists.Mapped(in.layers(together, uses), in.byParameter)...)
		rows = slices.DeleteFunc(rows, func(r listedRow) bool { return in.mocked(r.word, r.tests(), someTalk) })
		transports = append(transports, lists.Grouped(rows, func(r listedRow) string { return kind(r.word) })...)
	}
	matrix := in.listedMatrix(related(transports), Shared)
	matrix.Doubts = slices.Concat(matrix.Doubts, leftToRest("they talk to no broker", mocked), leftToRest("all their tests skipped", idle))
	return matrix
}

// layers makes a row of one use of each class. Where most classes are used again, those uses are a further row.
func (in *inference) layers(together, all []*use) (rows []listedRow) {
	// The use whose class is called as it is under the other brokers is the usual one.
	called := func(u *use) string {
		parts, _ := split(strings.TrimSuffix(in.scope(u.tests[0]), "."), in.GoNames)
		return words.Plain(transportWords.Remove(parts[len(parts)-1]))
	}
	_, usual := lists.Tally(all, func(u *use) []string { return []string{called(u)} })
	byOrigin := lists.Grouped(together, func(u *use) Definition { return u.origin })
	for _, uses := range byOrigin {
		slices.SortStableFunc(uses, func(a, b *use) int { return cmp.Compare(usual[called(b)], usual[called(a)]) })
	}
	for layer := 0; ; layer++ {
		deep := lists.Kept(byOrigin, func(uses []*use) bool { return len(uses) > layer })
		if 2*len(deep) <= len(byOrigin) {
			return rows
		}
		row := listedRow{word: together[0].word, cells: map[sharedTest][]int{}}
		for _, uses := range deep {
			for key, tests := range uses[layer].cells {
				row.cells[key] = tests
			}
		}
		rows = append(rows, row)
	}
}

// related keeps the transports that have a test in common with the largest. One folder may define suites for different things.
func related(transports [][]listedRow) [][]listedRow {
	if len(transports) == 0 {
		return nil
	}
	largest := slices.MaxFunc(transports, func(a, b []listedRow) int { return cmp.Compare(len(a[0].cells), len(b[0].cells)) })[0]
	return slices.DeleteFunc(transports, func(rows []listedRow) bool {
		for key := range rows[0].cells {
			if largest.cells[key] != nil {
				return false
			}
		}
		return true
	})
}

// unsharedSuites gives a matrix of one row for the tests of each package that talk to the same brokers, the largest first.
// If the user chose only tests that talk to none, it gives those.
func (in *inference) unsharedSuites() []Matrix {
	var usable []int
	for test := range in.Tests {
		if len(in.names[test].segments) > 0 && in.chosen(test) {
			usable = append(usable, test)
		}
	}
	parents := lists.Grouped(usable, func(test int) [2]string { return [2]string{in.Tests[test].Group, in.scope(test)} })
	if talking := lists.Kept(parents, func(tests []int) bool { return in.talksTo(tests) != "" }); len(talking) > 0 || in.Spells == nil {
		parents = talking
	}
	var all []Matrix
	for _, together := range lists.Grouped(parents, func(tests []int) [2]string { return [2]string{in.Tests[tests[0]].Group, in.talksTo(tests)} }) {
		row, keys := listedRow{cells: map[sharedTest][]int{}}, map[string]sharedTest{}
		for _, test := range slices.Concat(together...) {
			text := in.names[test].text
			if _, known := keys[text]; !known {
				keys[text] = sharedTest{Definition{Line: len(keys)}, text}
			}
			row.cells[keys[text]] = append(row.cells[keys[text]], test)
		}
		if m := in.listedMatrix([][]listedRow{{row}}, Unshared); len(m.Classes) > 0 {
			all = append(all, m)
		}
	}
	slices.SortStableFunc(all, better)
	return all
}
