package results

import (
	"strings"

	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/results/junittrx"
)

// withoutRepeats drops the results that repeat another file's, since one run is often saved in several
// forms, and two of Maven's executions may run one class. Within one file every result counts, as data rows may
// share a name. A result that ended otherwise, or is of another module, is never a repeat.
func withoutRepeats(tests []junittrx.Test, modules map[int]string) []driver.Test {
	type result struct {
		module, name string
		status       driver.Status
	}
	type listing struct {
		result
		source int
	}
	listed := map[listing]int{}
	kept := map[result][]int{} // places in tests
	repeats := make([]bool, len(tests))
	// Writers differ in whether they name a method's rows, so a named row is also a result of its method.
	for _, takeRows := range []bool{true, false} {
		for i, test := range tests {
			row := strings.IndexAny(test.Name, "([")
			if isRow := row >= 0; isRow != takeRows {
				continue
			}
			own := result{modules[test.Source], test.Name, test.Status}
			nth := listed[listing{own, test.Source}]
			listed[listing{own, test.Source}]++
			if repeats[i] = nth < len(kept[own]); !repeats[i] {
				kept[own] = append(kept[own], i)
			} else if first := &tests[kept[own][nth]]; test.Retried && !first.Retried {
				first.Retried, first.File, first.Line, first.Message = true, test.File, test.Line, test.Message
			}
			if takeRows {
				method := result{own.module, strings.TrimSpace(test.Name[:row]), test.Status}
				listed[listing{method, test.Source}]++
				if !repeats[i] {
					kept[method] = append(kept[method], i)
				}
			}
		}
	}
	once := make([]driver.Test, 0, len(tests))
	for i, test := range tests {
		if !repeats[i] {
			once = append(once, test.Test)
		}
	}
	return once
}
