package html

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/verdict"
)

const runsShown = 20

// timeline is one run: when its stacks were starting, and when each attempt ran.
type timeline struct {
	Began time.Time
	Took  string
	Bars  []bar
}

type bar struct {
	Label, Note, Tone string
	Left, Width       float64 // per cent
	from, to          time.Time
}

// timelines shows the runs that hold the units' newest attempts, newest first. After a merge those are the jobs.
func timelines(records map[string][]*attempt.Record) []timeline {
	runs := map[string][]*attempt.Record{}
	for _, history := range records {
		if len(history) > 0 && history[len(history)-1].Run != "" {
			runs[history[len(history)-1].Run] = nil
		}
	}
	for _, history := range records {
		for _, r := range history {
			if _, shown := runs[r.Run]; shown {
				runs[r.Run] = append(runs[r.Run], r)
			}
		}
	}
	var all []timeline
	for _, run := range slices.Backward(slices.Sorted(maps.Keys(runs))) {
		if len(all) < runsShown {
			all = append(all, timelineOf(runs[run]))
		}
	}
	return all
}

func timelineOf(records []*attempt.Record) timeline {
	var bars []bar
	for _, r := range records {
		if stack := r.Stack; !stack.Starting.IsZero() && !slices.ContainsFunc(bars, func(b bar) bool { return b.Tone == "stack" && b.from.Equal(stack.Starting) }) {
			bars = append(bars, bar{Label: "stack " + stack.Name, Note: "starting", Tone: "stack", from: stack.Starting, to: cmp.Or(stack.Ready, r.Started)})
		}
		b := bar{Label: r.Unit, from: r.Started, to: cmp.Or(r.Finished, r.Started)}
		b.Note, b.Tone = outcomeOf(r)
		bars = append(bars, b)
	}
	slices.SortFunc(bars, func(a, b bar) int { return cmp.Or(a.from.Compare(b.from), cmp.Compare(a.Label, b.Label)) })

	began := bars[0].from
	whole := max(slices.MaxFunc(bars, func(a, b bar) int { return a.to.Compare(b.to) }).to.Sub(began), time.Millisecond)
	for i := range bars {
		b := &bars[i]
		b.Left, b.Width = 100*b.from.Sub(began).Seconds()/whole.Seconds(), 100*b.to.Sub(b.from).Seconds()/whole.Seconds()
		b.Note += ", " + report.Duration(b.to.Sub(b.from))
	}
	return timeline{Began: began, Took: report.Duration(whole), Bars: bars}
}

func outcomeOf(r *attempt.Record) (word, tone string) {
	var findings []verdict.Finding
	for _, check := range r.Checks {
		if seen := verdict.Observe(r, check.Behaviour); check.Behaviour != "" {
			findings = append(findings, verdict.Finding{Kind: seen.Kind, Cause: seen.Cause, Newest: r})
		}
	}
	switch outcome, cause := verdict.Conclude(findings); {
	case r.Mutant != "":
		return "trial", "unknown"
	case outcome == verdict.UnitPassed:
		return outcome.String(), "good"
	case outcome == verdict.UnitFailed:
		return outcome.String(), "bad"
	default:
		return string(cause), "open"
	}
}
