package infer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
)

// ofAMessage matches a word beside one for a message, or with no object. Bad input is rejected too, and handlers are delayed.
func ofAMessage(word, message string) string {
	const noObject = `($| (to|with|without|and|then|on|after|until|for|by|at|re ?queue\w*|goes|moves|sends|drops|discards|does|is)\b)`
	return fmt.Sprintf(`\b(%[2]s).*\b(%[1]s)|\b(%[1]s).*\b(%[2]s)|\b(%[1]s)%[3]s`, word, message, noObject)
}

// standardClasses are in the config's order. A name that several claim goes to the last of them.
var standardClasses = []struct {
	name       string
	has, lacks *regexp.Regexp
}{
	{"requeue", regexp.MustCompile(`\b(re ?queu|nack|nak|negative ack|re ?deliver|re ?send)`), nil},
	{"reject", regexp.MustCompile(`\b(dlq|dlx|dead ?letter)|` + ofAMessage(`reject(s|ing|ion)?`, `message|msg|deliver`)), nil},
	{"delay", regexp.MustCompile(`\bdelay(s|ing)?\b|` + ofAMessage(`delayed|scheduled`, `message|msg|deliver|job|task|event|send|publish\b|(re|en)queu`)), regexp.MustCompile(`\b(zero|no|without|0) delay`)},
	{"no-channel", regexp.MustCompile(`\b(no|without) channels?\b`), nil},
}

// standardClass gives the class that a test's name speaks of, or "".
func standardClass(test string) string {
	plain := words.Plain(test)
	for _, class := range slices.Backward(standardClasses) {
		if class.has.MatchString(plain) && (class.lacks == nil || !class.lacks.MatchString(plain)) {
			return class.name
		}
	}
	return ""
}

// column is a behaviour before it has an id and a class.
type column struct {
	test  string  // fills {{test}}
	label string  // what to name it for, in segments
	group string  // the suite's own, if it has one
	cells [][]int // its tests in each row
	count int
}

// classes sorts the columns, in their order, into the standard classes and then the suite's own groups. It also gives their ids.
func (in *inference) classes(columns []column, variants int) (classes []Class, ids []string) {
	labels := lists.Mapped(columns, func(c column) string { return c.label })
	ids, titles := behaviourNames(labels, in.GoNames)
	members := map[string][]int{}
	var order []string
	for _, class := range standardClasses {
		order = append(order, class.name)
	}
	for i, c := range columns {
		name := cmp.Or(standardClass(c.label), className(c.group))
		order, members[name] = lists.Added(order, name), append(members[name], i)
	}
	timed := slices.ContainsFunc(in.Tests, func(t Test) bool { return t.Duration > 0 })
	for _, name := range lists.Kept(order, func(name string) bool { return members[name] != nil }) {
		class, took := Class{Name: name}, make([]time.Duration, len(columns[0].cells))
		for _, i := range members[name] {
			class.Behaviours = append(class.Behaviours, Behaviour{ID: ids[i], Test: columns[i].test, Title: titles[i], Count: columns[i].count})
			for row, tests := range columns[i].cells {
				for _, test := range tests {
					took[row] += in.Tests[test].Duration
				}
			}
		}
		if timed {
			class.Budget = Budget(slices.Max(took), len(class.Behaviours)*variants)
		}
		classes = append(classes, class)
	}
	return classes, ids
}

// ownGroups makes groups of the innermost classes, blocks or packages in the labels that are large enough to pay for a unit each.
func (in *inference) ownGroups(columns []column) {
	const fewest = 3
	for depth := 1; ; depth++ {
		groupOf := func(c column) string {
			if parts, _ := split(c.label, in.GoNames); len(parts) > depth {
				return parts[len(parts)-1-depth]
			}
			return ""
		}
		if groups := len(lists.Grouped(columns, groupOf)); len(columns) >= fewest*groups {
			for i := range columns {
				columns[i].group = groupOf(columns[i])
			}
			return
		} else if groups == 1 {
			return
		}
	}
}

// count gives how many tests each of the cells has, where that is the same in all that have any, and the tests have
// names of their own. Otherwise it is 1.
func (in *inference) count(cells [][]int) int {
	var counts []int
	for _, tests := range cells {
		if slices.ContainsFunc(tests, func(test int) bool { return !in.names[test].whole }) {
			return 1
		}
		if names, _ := lists.Tally(tests, func(test int) []string { return []string{in.names[test].text} }); len(names) > 0 {
			counts = lists.Added(counts, len(names))
		}
	}
	if len(counts) != 1 {
		return 1
	}
	return counts[0]
}

// Budget gives the time limit for tests that took so long. A test that fails waits for its poll to give up, so
// each adds to it, and a slower machine must still finish.
func Budget(took time.Duration, tests int) time.Duration {
	const startUp, giveUp, mostWaiting, slower = 2 * time.Minute, 30 * time.Second, 16, 3
	budget := startUp + slower*min(took, 24*time.Hour) + giveUp*time.Duration(min(tests, mostWaiting))
	return (budget + time.Minute - 1).Truncate(time.Minute)
}
