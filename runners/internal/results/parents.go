package results

import (
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/results/junittrx"
)

// markParents deals with Go's converters, which list a parent as one more testcase beside its
// subtests. It stays one, as reported, except where that would mislead: its pass must not help to
// reach a count, and outside every behaviour it has not failed merely because a subtest did.
func markParents(tests []junittrx.Test, expected []plan.Expectation) {
	listed := make(map[string]bool, len(tests))
	for i := range tests {
		listed[tests[i].Name] = true
	}
	failedChild := map[string]*driver.Test{} // by parent; nil where no child failed
	for i := range tests {
		child := &tests[i].Test
		for name := child.Name; strings.Contains(name, "/"); {
			name = name[:strings.LastIndexByte(name, '/')]
			if !listed[name] {
				continue
			}
			known := failedChild[name]
			if child.Status == driver.Failed && (known == nil || known.Message == "Failed") {
				known = child
			}
			failedChild[name] = known
		}
	}
	for i := range tests {
		parent := &tests[i].Test
		child, isParent := failedChild[parent.Name]
		if !isParent {
			continue
		}
		matches := func(e plan.Expectation) bool { return e.Pattern.Match(parent.Name) }
		counted := func(e plan.Expectation) bool { return e.Count > 1 && matches(e) }
		inside := slices.ContainsFunc(expected, matches)
		parent.Parent = !inside || slices.ContainsFunc(expected, counted)
		switch {
		case parent.Status != driver.Failed || child == nil:
		case parent.Parent:
			*parent = driver.Test{Name: parent.Name, Status: driver.Passed, Parent: true, Duration: parent.Duration}
		case parent.File == "":
			parent.File, parent.Line, parent.Message = child.File, child.Line, child.Message
		}
	}
}
