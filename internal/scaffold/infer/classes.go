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

// standardClasses are in the config's order. A name that several claim goes to the last of them.
var standardClasses = []struct {
	name       string
	has, lacks *regexp.Regexp
}{
	{"requeue", regexp.MustCompile(`\b(re ?queu|nack|nak|negative ack|re ?deliver|re ?send)`), nil},
	{"reject", regexp.MustCompile(`\b(reject|dlq|dlx|dead ?letter)`), nil},
	{"delay", regexp.MustCompile(`\b(delay|scheduled)`), regexp.MustCompile(`\b(zero|no|without|0) delay`)},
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

func (in *inference) duration(tests []int) (total time.Duration) {
	for _, test := range tests {
		total += in.Tests[test].Duration
	}
	return total
}

// slowest gives how long the keys' tests took in the row that took longest over them.
func (f *family) slowest(rows []row, keys ...string) time.Duration {
	return slices.Max(lists.Mapped(rows, func(r row) (total time.Duration) {
		for _, p := range r.parents {
			for _, key := range keys {
				total += f.duration(f.cells[cut{p, key}])
			}
		}
		return total
	}))
}

func (f *family) classes(rows []row) []Class {
	ids := behaviourIDs(f.keys, f.GoNames)
	keysOf := func(class string) []string {
		return slices.DeleteFunc(slices.Clone(f.keys), func(key string) bool { return standardClass(key) != class })
	}
	variants := slices.Max(lists.Mapped(rows, func(r row) int { return len(r.parents) }))
	timed := f.duration(f.tests()) > 0
	var classes []Class
	add := func(name string, keys []string) {
		class := Class{Name: name, Behaviours: lists.Mapped(keys, func(key string) Behaviour {
			return Behaviour{ID: ids[slices.Index(f.keys, key)], Test: key, Count: f.count(key)}
		})}
		if timed {
			class.Budget = Budget(f.slowest(rows, keys...), len(keys)*variants)
		}
		if len(keys) > 0 {
			classes = append(classes, class)
		}
	}
	for _, class := range standardClasses {
		add(class.name, keysOf(class.name))
	}
	general := f.balance(rows, keysOf(""))
	for i, keys := range general {
		if len(general) == 1 {
			add("general", keys)
		} else {
			add(fmt.Sprintf("general-%d", i+1), keys)
		}
	}
	return classes
}

// balance deals the keys into a few classes, the slowest first and each to the class that has least to do.
func (f *family) balance(rows []row, keys []string) [][]string {
	const mostClasses, keysEach, timeEach = 4, 8, time.Minute
	n := min(mostClasses, len(keys), max((len(keys)+keysEach-1)/keysEach, int(f.slowest(rows, keys...)/timeEach)+1))
	costs := map[string]time.Duration{}
	for _, key := range keys {
		costs[key] = f.slowest(rows, key) + 10*time.Millisecond // so that tests without durations are spread too
	}
	loads, classOf := make([]time.Duration, n), map[string]int{}
	for _, key := range slices.SortedStableFunc(slices.Values(keys), func(a, b string) int { return cmp.Compare(costs[b], costs[a]) }) {
		classOf[key] = slices.Index(loads, slices.Min(loads))
		loads[classOf[key]] += costs[key]
	}
	return lists.Grouped(keys, func(key string) int { return classOf[key] })
}

// count gives how many tests a key has in each of its cells, where that is the same everywhere and all
// have names of their own. Otherwise it is 1.
func (f *family) count(key string) int {
	counts := map[int]bool{}
	for _, p := range f.parents {
		tests := f.cells[cut{p, key}]
		if slices.ContainsFunc(tests, func(test int) bool { return !f.names[test].whole }) {
			return 1
		}
		if len(tests) > 0 {
			counts[f.size(node{tests: tests})] = true
		}
	}
	for n := range counts {
		if len(counts) == 1 && f.recurs {
			return n
		}
	}
	return 1
}

// Budget gives the time limit for tests that took so long. A test that fails waits for its poll to give up, so
// each adds to it, and a slower machine must still finish.
func Budget(took time.Duration, tests int) time.Duration {
	const startUp, giveUp, mostWaiting, slower = 2 * time.Minute, 30 * time.Second, 16, 3
	budget := startUp + slower*min(took, 24*time.Hour) + giveUp*time.Duration(min(tests, mostWaiting))
	return (budget + time.Minute - 1).Truncate(time.Minute)
}

// Convincing reports whether several names recur, or a fair part of them are those of the standard classes.
func (m Matrix) Convincing() bool {
	const several, fair = 3, 0.25
	all := slices.Concat(lists.Mapped(m.Classes, func(c Class) []Behaviour { return c.Behaviours })...)
	return m.Recurs && len(all) >= several || lists.Share(all, func(b Behaviour) bool { return standardClass(b.Test) != "" }) >= fair
}
