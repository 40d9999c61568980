package verdict

import (
	"slices"

	"github.com/confrun/confrun/internal/record/attempt"
)

// inNewestSetting keeps the attempts that are not known to have run on another image or toolchain than the newest result
// did. A pass on one and a failure on another are two results, and no flake. Nor does a result on one make up for an
// older attempt that never reached its tests on another. Such an attempt that is newer stays, so that it is not overlooked.
func inNewestSetting(attempts []*attempt.Record) []*attempt.Record {
	for _, newest := range slices.Backward(attempts) {
		if newest.ReachedTests {
			return slices.DeleteFunc(attempts, func(r *attempt.Record) bool { return r.ID < newest.ID && r.Setting().Differs(newest.Setting()) })
		}
	}
	return attempts
}

// InEachSetting judges the behaviour once for each image and toolchain that it has run on, the newest first.
func (f Finding) InEachSetting() (findings []Finding) {
	for history := f.history; ; {
		next := Judge(f.subject, history, f.rules)
		if next.Newest == nil && findings != nil {
			return findings
		}
		findings = append(findings, next)
		if history = slices.DeleteFunc(slices.Clone(history), func(r *attempt.Record) bool { return slices.Contains(next.attempts, r) }); next.Newest == nil {
			return findings
		}
	}
}
