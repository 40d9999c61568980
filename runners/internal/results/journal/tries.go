package journal

import "github.com/confrun/confrun/runners/internal/driver"

// tries holds what is known of a test that its framework may run again.
type tries struct {
	latest  []int // indexes in Tests of all that its latest try reported, such as the failure of its clean-up
	faulted bool  // an earlier try did not pass
	fault   driver.Test
	found   []driver.Match
}

// triesOf gives a blank for an entry with no id, which is never retried.
func (j *journal) triesOf(e entry) *tries {
	if e.ID == "" {
		return &tries{}
	}
	if j.tries[e.ID] == nil {
		j.tries[e.ID] = &tries{}
	}
	return j.tries[e.ID]
}

// retry takes the latest try out of Tests, as another starts. One that did not end by itself stays: no retry excuses that.
func (j *journal) retry(t *tries) {
	for _, at := range t.latest {
		earlier := j.Tests[at]
		if earlier.Status == driver.Open {
			continue
		}
		if !t.faulted && earlier.Status != driver.Passed {
			t.faulted, t.fault = true, earlier
		}
		t.found = append(t.found, j.found[at]...)
		j.Tests[at], j.found[at] = driver.Test{}, nil
	}
	t.latest = nil
}

// endTry lets the result at an index in Tests stand for the earlier tries too.
func (j *journal) endTry(t *tries, at int) {
	t.latest = append(t.latest, at)
	test := &j.Tests[at]
	if test.Parent {
		return
	}
	if t.faulted && test.Status == driver.Passed {
		test.Retried, test.File, test.Line, test.Message = true, t.fault.File, t.fault.Line, t.fault.Message
	}
	j.found[at], t.found = append(t.found, j.found[at]...), nil
}
