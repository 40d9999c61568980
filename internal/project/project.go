// Package project joins a plan to its working tree and its stored attempts.
package project

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/confrun/confrun/internal/record/sources"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// Project is one confrun.yaml and what lies around it. It reads its sources once, when first asked,
// and is safe for use by several goroutines.
type Project struct {
	Plan  *plan.Plan
	Store *store.Store

	units    map[string]plan.Unit
	redactor func() *logs.Redactor
	commit   func() string
	outputs  func() map[string]bool

	placesAmongTwins func() map[*plan.Configuration]string

	reader *sources.Reader
	// later is the project of which this one is an earlier commit, or nil.
	later *Project

	answers    memo[*plan.Transport, answer]
	trees      memo[string, *sources.Tree]
	stacks     memo[*plan.Stack, *sources.Stack]
	identities memo[unitOnStack, identity]
	histories  memo[string, map[string][]store.History]
	changes    memo[[2]string, []string]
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
	p := &Project{Plan: loaded, Store: attempts, units: make(map[string]plan.Unit, len(loaded.Units))}
	for _, unit := range loaded.Units {
		p.units[unit.ID] = unit
	}
	p.redactor = sync.OnceValue(func() *logs.Redactor { return logs.NewRedactor(p.Secrets(os.Environ())) })
	p.commit = sync.OnceValue(func() string {
		head, _ := git.Output(context.Background(), loaded.Root, "rev-parse", "--verify", "--quiet", "HEAD")
		return head
	})
	p.reader = &sources.Reader{Root: loaded.Root, LeaveOut: p.isOutput, Hashes: attempts.Hashes}
	p.outputs = sync.OnceValue(p.listOutputs)
	p.placesAmongTwins = sync.OnceValue(func() map[*plan.Configuration]string { return sources.PlacesAmongTwins(loaded) })
	// A command that never reads the sources, such as `confrun logs > log.txt`, also writes a file.
	target, _ := os.Readlink("/proc/self/fd/1")
	realRoot, _ := filepath.EvalSymlinks(loaded.Root)
	if within, inside := files.Within(realRoot, target); inside {
		info, _ := os.Stat(target)
		p.noteIfRedirected(loaded.Path(within), info)
	}
	return p, nil
}

// Commit is the checkout's HEAD, or "" outside git.
func (p *Project) Commit() string { return p.commit() }

// Whole undoes a selection of behaviours, and keeps the unit's stack.
func (p *Project) Whole(unit plan.Unit) plan.Unit {
	whole := p.units[unit.ID]
	whole.Stack = unit.Stack
	return whole
}

// memo computes a value once for each key.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, known := m.values.Load(key)
	if !known {
		once, _ = m.values.LoadOrStore(key, sync.OnceValues(compute))
	}
	return once.(func() (V, error))()
}
