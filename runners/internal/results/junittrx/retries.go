package junittrx

import (
	"slices"

	"github.com/confrun/confrun/runners/internal/driver"
)

// FoldRetries turns each test that is listed as both failed and passed, as Gradle lists a retry, into
// a pass that is marked Retried and keeps its first error.
//
// Data rows that share a name look just the same. So where the tool did not succeed, a failure is
// folded only into a later pass, and only if some other failure accounts for the tool's exit code. In a TRX
// report it is not folded at all: there every listed failure fails the run, and xUnit's rows often share a name.
func (r *Report) FoldRetries(toolSucceeded bool) {
	type identity struct{ name, display string }
	lastPass := map[identity]int{}
	for i := range r.Tests {
		if test := &r.Tests[i]; test.Status == driver.Passed && !test.Parent {
			lastPass[identity{test.Name, test.Display}] = i
		}
	}
	passOf := map[int]int{}
	accounted := toolSucceeded
	for i := range r.Tests {
		test := &r.Tests[i]
		if test.Status != driver.Failed {
			continue
		}
		if pass, found := lastPass[identity{test.Name, test.Display}]; found && !test.Parent && (toolSucceeded || pass > i && !test.InTRX) {
			passOf[i] = pass
		} else {
			accounted = true
		}
	}
	if !accounted {
		return
	}
	for i := len(r.Tests) - 1; i >= 0; i-- { // backwards, so that the first error stays
		if at, folded := passOf[i]; folded {
			failure, pass := &r.Tests[i], &r.Tests[at]
			pass.Retried, pass.File, pass.Line, pass.Message = true, failure.File, failure.Line, failure.Message
			*failure = Test{}
		}
	}
	r.Tests = slices.DeleteFunc(r.Tests, func(test Test) bool { return test == Test{} })
}
