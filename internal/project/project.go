// Package project joins a plan to its working tree and its stored attempts.
package project

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/sources"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/internal/sys/memo"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// Project is one confrun.yaml and what lies around it. It reads its sources once, when first asked,
// and is safe for use by several goroutines.
type Project struct {
	Plan  *plan.Plan
	Store *store.Store
	*sources.Checkout

	redactor  func() *logs.Redactor
	commit    func() string
	histories memo.Map[string, map[string][]store.History]
}

// Open loads the config at configPath, or with "" the one in the working directory or above.
func Open(configPath string) (*Project, error) {
	if configPath == "" {
		dir, err := os.Getwd()
		if err != nil {
			return nil, err
		}
		if configPath, err = plan.Find(dir); err != nil {
			return nil, err
		}
		if near, err := filepath.Rel(dir, configPath); err == nil {
			configPath = near // errors name the file as the user would
		}
	}
	loaded, err := plan.Load(configPath)
	if err != nil {
		return nil, err
	}
	attempts, err := store.Open(filepath.Join(loaded.Root, store.Folder))
	if err != nil {
		return nil, err
	}
	p := New(loaded, attempts)
	p.NoteRedirection()
	return p, nil
}

// New joins a plan that is loaded to any store.
func New(loaded *plan.Plan, attempts *store.Store) *Project {
	p := &Project{Plan: loaded, Store: attempts, Checkout: sources.Open(loaded, attempts)}
	p.redactor = sync.OnceValue(func() *logs.Redactor { return logs.NewRedactor(p.Secrets(os.Environ())) })
	p.commit = sync.OnceValue(func() string {
		head, _ := git.Output(context.Background(), loaded.Root, "rev-parse", "--verify", "--quiet", "HEAD")
		return head
	})
	return p
}

// Commit is the checkout's HEAD, or "" outside git.
func (p *Project) Commit() string { return p.commit() }

// Heir gives the unit as it inherits the attempts that ran under other names.
func (p *Project) Heir(unit plan.Unit) (verdict.Heir, error) {
	identity, err := p.Identify(unit)
	return verdict.Heir{Plan: p.Plan, Unit: p.Whole(unit), Sources: identity.Fingerprint, Lineage: identity.Lineage}, err
}

// Latest gives the unit's newest attempt on any sources, trials aside, or nil if none can be read. It serves
// hints only, and decides no verdict.
func (p *Project) Latest(unit plan.Unit) *attempt.Record {
	latest, _ := p.Store.Newest(unit, func(r *attempt.Record) bool { return r.Mutant == "" })
	return latest
}

// Stale says what has changed since the unit's newest attempt, or gives "" if nothing has or there was none.
func (p *Project) Stale(unit plan.Unit) string {
	if newest := p.Latest(unit); newest != nil {
		return p.ChangeSince(unit, newest.Sources, newest.Stack.Name, newest.Commit)
	}
	return ""
}
