package nextest

import "github.com/confrun/confrun/runners/internal/driver"

// joinTries makes one result of each test's tries, which come in their order. One that did not end by itself stands,
// since no retry excuses that.
func joinTries(tries []driver.Test) (tests []driver.Test) {
	first := map[string]int{}
	for _, try := range tries {
		at, isRetry := first[try.Name]
		switch {
		case !isRetry:
			first[try.Name], tests = len(tests), append(tests, try)
		case tests[at].Status == driver.Open:
		case try.Status == driver.Open:
			tests[at] = try
		case try.Status == driver.Passed:
			tests[at].Status, tests[at].Retried, tests[at].Duration = driver.Passed, true, try.Duration
		}
	}
	return tests
}
