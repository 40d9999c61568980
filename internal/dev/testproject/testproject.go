// Package testproject gives tests a small project whose attempts are written down, not run.
package testproject

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
)

// Config has one transport, with the units bus/default/requeue and bus/default/delay.
const Config = `version: 1
classes:
  requeue: {behaviours: {FR-22: {test: Requeue}, FR-16: {test: Nack}}}
  delay: {behaviours: {FR-2: {test: Delay}}}
transports:
  bus: {runner: command, command: [./suite.sh, "{{results}}"], name: "{{test}}"}
`

// Open writes the files into dir and reads the project there, as a new command would.
func Open(t testing.TB, dir string, files map[string]string) *project.Project {
	t.Helper()
	testenv.WriteFiles(t, dir, files)
	p, err := project.Open(filepath.Join(dir, plan.FileName))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Attempt stores an attempt of the unit in which each check in turn did pass, fail, skip or hang. Those
// beyond the acts passed.
func Attempt(t testing.TB, p *project.Project, unit plan.Unit, acts ...string) {
	t.Helper()
	heir, err := p.Heir(unit)
	r := &attempt.Record{Unit: unit.ID, Sources: heir.Sources, Lineage: heir.Lineage, Started: time.Now(), Finished: time.Now(), ReachedTests: true, Alone: true}
	for i, e := range unit.Expected {
		check := attempt.Check{Behaviour: e.Behaviour, Variant: e.Variant, Pattern: e.Pattern.Text, Want: e.Count}
		switch note := (&attempt.Note{Test: e.Pattern.Text, Message: "it never arrived"}); append(acts, "pass")[min(i, len(acts))] {
		case "fail":
			check.Failed, check.Failure, r.ExitCode = 1, note, 1
		case "skip":
			check.Skipped, check.Skip = 1, &attempt.Note{Test: note.Test, Message: "not on this broker"}
		case "hang":
			check.Open, r.Faults.TimedOut = []string{note.Test}, "the budget ran out"
		default:
			check.Passed = 1
		}
		r.Checks = append(r.Checks, check)
	}
	if err := errors.Join(err, p.Store.Create(), p.Store.Begin(r)); err != nil {
		t.Fatal(err)
	}
}
