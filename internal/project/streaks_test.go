package project_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Attempts come in streaks, some of them merged into the midst of a streak that was read before.
func TestAHistoryIsJudgedAsItWouldBeWhole(t *testing.T) {
	const config = `{version: 1, policy: {flaky-clears-after: %d, pass-after: %d}, classes: {c: {behaviours: {B: {test: B}}}}, transports: {t: {runner: go, name: "Test{{test}}"}}}`
	summary := func(f verdict.Finding) string {
		_, noProof := f.Proof()
		_, noGrounds := f.Grounds()
		return fmt.Sprint(f.Kind, f.Cause, f.Results, f.Failures, f.FailuresAlone, f.Clean, f.Newest.ID, f.Timeout != nil, noProof, noGrounds)
	}
	spared := 0
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 19))
		config := fmt.Sprintf(config, 1+random.IntN(4), 1+random.IntN(4))
		p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: config})
		unit := p.Plan.Units[0]
		sources, _ := p.Sources(unit)
		for round := range 8 {
			other, _ := store.Open(filepath.Join(t.TempDir(), "other"))
			template := attempt.Record{Unit: unit.ID, Sources: sources, ReachedTests: true, Alone: random.IntN(4) > 0, Finished: time.Now()}
			tally, at := attempt.Tally{Passed: 1}, time.Unix(int64(round*100-random.IntN(2)*random.IntN(200)), 0)
			switch random.IntN(5) {
			case 0:
				tally, template.ExitCode = attempt.Tally{Failed: 1, Failure: &attempt.Note{Message: "lost"}}, 1
			case 1:
				tally, template.Faults.TimedOut = attempt.Tally{Open: []string{"TestB"}}, "stopped"
			}
			for i := range 1 + random.IntN(9) {
				r := template
				r.Started, r.Checks = at.Add(time.Duration(i)*10*time.Second), []attempt.Check{{Behaviour: "B", Want: 1, Tally: tally}}
				if err := other.Begin(&r); err != nil {
					t.Fatal(err)
				}
			}
			if err := other.Create(); err != nil {
				t.Fatal(err)
			}
			if _, err := p.Store.Merge(other.Dir); err != nil {
				t.Fatal(err)
			}
			p, _ = project.Open(p.Plan.File)
			findings, err := p.FindingsOnStack(p.Plan.Units[0])
			all, _ := p.Store.Attempts(unit, sources)
			if err != nil {
				t.Fatal(err)
			}
			if got, want := summary(findings[0]), summary(verdict.Judge(findings[0].Subject, all, verdict.RulesOf(p.Plan))); got != want {
				t.Fatalf("seed %d, round %d:\ngot  %s\nwant %s", seed, round, got, want)
			}
			spared += len(all) - len(findings[0].Attempts())
		}
		if kept, _ := os.ReadDir(filepath.Join(p.Store.Dir, "cache", "streaks")); len(kept) != 1 {
			t.Errorf("seed %d: the streaks are kept in %v", seed, kept)
		}
	}
	if spared == 0 {
		t.Error("every attempt was read")
	}
}
