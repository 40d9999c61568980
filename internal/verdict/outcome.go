package verdict

// Outcome is what a unit's findings come to. The zero value is Inconclusive.
type Outcome int

// The outcomes of a unit.
const (
	Inconclusive Outcome = iota
	UnitPassed
	UnitFailed
)

func (o Outcome) String() string {
	return [...]string{"inconclusive", "passed", "failed"}[o]
}

// Conclude sums up one unit's findings. The cause is set only for an inconclusive unit: that of its
// newest attempt that was no result, if it has one.
func Conclude(findings []Finding) (Outcome, Cause) {
	var open *Finding
	for i := range findings {
		f := &findings[i]
		if f.Kind.Fails() {
			return UnitFailed, ""
		}
		if f.Kind != Passed && (open == nil || moreTelling(f, open)) {
			open = f
		}
	}
	switch {
	case len(findings) == 0:
		return Inconclusive, NotRun
	case open != nil:
		return Inconclusive, open.Cause
	}
	return UnitPassed, ""
}

func moreTelling(a, b *Finding) bool {
	switch {
	case a.Cause == Unsettled || b.Cause == Unsettled:
		return a.Cause != Unsettled
	case a.Newest == nil || b.Newest == nil:
		return a.Newest != nil
	}
	return a.Newest.ID > b.Newest.ID
}
