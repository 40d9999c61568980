package coverage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driver"
)

// LCOV is the tracefile that JavaScript's tools write. A part names its files from the config's folder.
var LCOV = driver.Coverage{File: "lcov.info", Merge: mergeLCOV}

// RenameInLCOV gives each record the path that rename makes of its own, and drops it if that is "".
func RenameInLCOV(trace []byte, rename func(path string) string) []byte {
	renamed, keeps := []byte{}, false
	for line := range strings.Lines(string(trace)) {
		if path, starts := strings.CutPrefix(line, "SF:"); starts {
			path = rename(strings.TrimRight(path, "\r\n"))
			line, keeps = "SF:"+path+"\n", path != ""
		}
		if keeps {
			renamed = append(renamed, line...)
		}
	}
	return renamed
}

// point is a line, a function or a branch. A branch has a block and a number, and a function has a name.
type point struct {
	line, block, number int
	name                string
}

// counts says how often each point was reached.
type counts map[point]uint64

func (c counts) sorted() []point {
	return slices.SortedFunc(maps.Keys(c), func(a, b point) int {
		return cmp.Or(a.line-b.line, a.block-b.block, a.number-b.number, strings.Compare(a.name, b.name))
	})
}

func (c counts) add(other counts) {
	for at, count := range other {
		c[at] += count
	}
}

func (c counts) hit() (reached int) {
	for _, count := range c {
		if count > 0 {
			reached++
		}
	}
	return reached
}

// record is an account of one source file.
type record struct{ lines, functions, branches counts }

func newRecord() record { return record{counts{}, counts{}, counts{}} }

func (r record) ran() bool { return r.lines.hit() > 0 }

func mergeLCOV(_ context.Context, root string, parts []string) ([]byte, error) {
	byFile := map[string][]record{}
	if err := eachPart(parts, func(content []byte) error { return readLCOV(string(content), byFile) }); err != nil {
		return nil, err
	}
	var trace []byte
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		records := worthMerging(byFile[file])
		if records[0].ran() || files.IsRegular(files.Resolve(root, file)) {
			trace = sumOf(records).appendTo(trace, file)
		}
	}
	return trace, nil
}

func sumOf(records []record) record {
	total := newRecord()
	for _, r := range records {
		total.lines.add(r.lines)
		total.functions.add(r.functions)
		total.branches.add(r.branches)
	}
	// V8 lists a block only if it ran less often than the code around it. So a run that reached the line took any that it leaves out.
	for branch, count := range total.branches {
		took := func(r record) bool {
			_, listed := r.branches[branch]
			return !listed && r.lines[point{line: branch.line}] > 0
		}
		if count == 0 && slices.ContainsFunc(records, took) {
			delete(total.branches, branch)
		}
	}
	return total
}

var (
	lineEntry     = regexp.MustCompile(`^DA:(\d+),(\d+)`)
	branchEntry   = regexp.MustCompile(`^BRDA:(\d+),(\d+),(\d+),(\d+|-)`)
	functionEntry = regexp.MustCompile(`^FN:(\d+),(.*)`)
	callsEntry    = regexp.MustCompile(`^FNDA:(\d+),(.*)`)
)

// readLCOV passes over totals, which are made anew, and over entries with no place, which a source map can leave.
func readLCOV(trace string, byFile map[string][]record) error {
	place := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	count := func(digits string) uint64 { n, _ := strconv.ParseUint(digits, 10, 64); return n } // "-" is never
	file, r := "", newRecord()
	awaited := map[string][]point{} // functions may share a name, and their counts come in the same order
	for line := range strings.Lines(trace) {
		line = strings.TrimRight(line, "\r\n")
		if path, starts := strings.CutPrefix(line, "SF:"); starts {
			file, r, awaited = path, newRecord(), map[string][]point{}
		} else if line == "end_of_record" && file != "" {
			byFile[file], file = append(byFile[file], r), ""
		} else if entry := lineEntry.FindStringSubmatch(line); entry != nil {
			r.lines[point{line: place(entry[1])}] += count(entry[2])
		} else if entry := branchEntry.FindStringSubmatch(line); entry != nil {
			r.branches[point{line: place(entry[1]), block: place(entry[2]), number: place(entry[3])}] += count(entry[4])
		} else if entry := functionEntry.FindStringSubmatch(line); entry != nil {
			awaited[entry[2]] = append(awaited[entry[2]], point{line: place(entry[1]), name: entry[2]})
		} else if entry := callsEntry.FindStringSubmatch(line); entry != nil && len(awaited[entry[2]]) > 0 {
			r.functions[awaited[entry[2]][0]] += count(entry[1])
			awaited[entry[2]] = awaited[entry[2]][1:]
		}
	}
	if file != "" {
		return errors.New("it is cut off")
	}
	return nil
}

func (r record) appendTo(trace []byte, file string) []byte {
	trace = fmt.Appendf(trace, "TN:\nSF:%s\n", file)
	for _, function := range r.functions.sorted() {
		trace = fmt.Appendf(trace, "FN:%d,%s\n", function.line, function.name)
	}
	trace = fmt.Appendf(trace, "FNF:%d\nFNH:%d\n", len(r.functions), r.functions.hit())
	for _, function := range r.functions.sorted() {
		trace = fmt.Appendf(trace, "FNDA:%d,%s\n", r.functions[function], function.name)
	}
	for _, line := range r.lines.sorted() {
		trace = fmt.Appendf(trace, "DA:%d,%d\n", line.line, r.lines[line])
	}
	trace = fmt.Appendf(trace, "LF:%d\nLH:%d\n", len(r.lines), r.lines.hit())
	for _, branch := range r.branches.sorted() {
		trace = fmt.Appendf(trace, "BRDA:%d,%d,%d,%d\n", branch.line, branch.block, branch.number, r.branches[branch])
	}
	return fmt.Appendf(trace, "BRF:%d\nBRH:%d\nend_of_record\n", len(r.branches), r.branches.hit())
}
