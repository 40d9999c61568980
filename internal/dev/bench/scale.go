package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
)

func (b *bench) scale() error {
	small, large, edited := filepath.Join(b.work, "small"), filepath.Join(b.work, "large"), filepath.Join(b.work, "edited")
	if err := errors.Join(b.fillProject(small, 27, 1000, false), b.fillProject(large, 270, 10_000, false), b.fillProject(edited, 270, 10_000, true)); err != nil {
		return err
	}
	for _, command := range []string{"plan", "status", "audit"} {
		err := b.compare("confrun "+command,
			contender{"27 rows, 1,000 attempts", func() error { return b.in(small).do(b.confrun, command) }},
			contender{"270 rows, 10,000 attempts", func() error { return b.in(large).do(b.confrun, command) }},
			contender{"the same, with an edit before each run", func() error { return b.in(edited).do(b.confrun, command) }})
		if err != nil {
			return err
		}
	}
	return nil
}

// fillProject makes a project of 12 behaviours in two variants, with a full ledger. Every attempt is on the
// current sources and must be read, or with edits only each unit's last.
func (b *bench) fillProject(dir string, rows, attempts int, edits bool) error {
	var config strings.Builder
	config.WriteString("version: 1\nclasses:\n")
	for class := range 4 {
		fmt.Fprintf(&config, "  class%d:\n    behaviours:\n", class)
		for i := range 3 {
			fmt.Fprintf(&config, "      FR-%d: {test: Behaviour%[1]d}\n", class*3+i+1)
		}
	}
	config.WriteString("transports:\n")
	for row := range rows {
		if row%3 == 0 {
			fmt.Fprintf(&config, "  broker%d:\n    runner: go\n    name: Test%[1]d/{{configuration}}/{{variant}}/{{test}}\n    variants: [Sync, Async]\n    configurations:\n", row/3)
		}
		fmt.Fprintf(&config, "      Setting%d: {}\n", row%3)
	}
	if err := writeProject(dir, map[string]string{plan.FileName: config.String(), "go.mod": "module scale\n"}); err != nil {
		return err
	}
	p, err := project.Open(filepath.Join(dir, plan.FileName))
	if err != nil {
		return err
	}
	for i := range attempts {
		unit := p.Plan.Units[i%len(p.Plan.Units)]
		now := time.Now()
		r := &attempt.Record{Unit: unit.ID, Started: now, Finished: now, Budget: unit.Budget, PastRequires: true, ReachedTests: true, Alone: true}
		for _, e := range unit.Expected {
			r.Checks = append(r.Checks, attempt.Check{
				Behaviour: e.Behaviour, Variant: e.Variant, Pattern: e.Pattern.Text, Want: 1, Tally: attempt.Tally{Passed: 1, Slowest: time.Second},
			})
		}
		if r.Sources, err = p.Sources(unit); err != nil {
			return err
		}
		if edits && i < attempts-len(p.Plan.Units) {
			r.Sources = fmt.Sprintf("%x%s", i/len(p.Plan.Units), r.Sources)
		}
		if err := p.Store.Begin(r); err != nil {
			return err
		}
	}
	return b.in(dir).do(b.confrun, "record")
}
