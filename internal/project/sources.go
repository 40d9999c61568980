package project

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/sources"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

type unitOnStack struct {
	unit  string
	stack *plan.Stack
}

// identity is what a unit on one stack runs, with its labels and without.
type identity struct{ sources, lineage string }

// Sources gives the fingerprint of the unit on its stack.
func (p *Project) Sources(unit plan.Unit) (string, error) {
	id, err := p.identify(unit)
	return id.sources, err
}

// Heir gives the unit as it inherits the attempts that ran under other names.
func (p *Project) Heir(unit plan.Unit) (verdict.Heir, error) {
	id, err := p.identify(unit)
	return verdict.Heir{Plan: p.Plan, Unit: p.Whole(unit), Sources: id.sources, Lineage: id.lineage}, err
}

func (p *Project) identify(unit plan.Unit) (identity, error) {
	return p.identities.get(unitOnStack{unit.ID, unit.Stack}, func() (identity, error) {
		tree, err := p.Tree(unit.Transport)
		if err != nil {
			return identity{}, err
		}
		stack, err := p.stackFiles(unit.Stack)
		whole, place := p.Whole(unit), p.placesAmongTwins()[unit.Configuration]
		return identity{sources.Fingerprint(p.Plan, whole, tree, stack), sources.Lineage(p.Plan, whole, tree, stack, place)}, err
	})
}

// stackFiles gives nil for no stack.
func (p *Project) stackFiles(stack *plan.Stack) (*sources.Stack, error) {
	if stack == nil {
		return nil, nil
	}
	return p.stacks.get(stack, func() (*sources.Stack, error) {
		return sources.ReadStack(context.Background(), p.Plan, stack, p.isOutput)
	})
}

// EditedInStack names one of the stack's files that has changed since the sources were read, or gives "".
func (p *Project) EditedInStack(stack *plan.Stack) string {
	if files, _ := p.stackFiles(stack); files != nil {
		return files.Edited()
	}
	return ""
}

// Tree gives the content of the transport's dir.
func (p *Project) Tree(transport *plan.Transport) (*sources.Tree, error) {
	dir := p.Plan.Path(transport.Dir)
	return p.trees.get(dir, func() (*sources.Tree, error) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, &plan.Error{File: p.Plan.File, Line: transport.Line, Message: fmt.Sprintf(
				"the dir of transport %s, %s, is not a folder; give one relative to the config", transport.Name, transport.Dir)}
		}
		tree, err := sources.ReadTree(context.Background(), dir, p.isOutput)
		if err != nil {
			return nil, fmt.Errorf("cannot read the sources of %s: %w", transport.Name, err)
		}
		return tree, nil
	})
}

// Latest gives the unit's newest attempt on any sources, trials aside, or nil if none can be read. It serves
// hints only, and decides no verdict.
func (p *Project) Latest(unit plan.Unit) *attempt.Record {
	latest, _ := p.Store.Newest(unit, func(r *attempt.Record) bool { return r.Mutant == "" })
	return latest
}

// Stale says what has changed since the unit's newest attempt, or gives "" if nothing has or there
// was none.
func (p *Project) Stale(unit plan.Unit) string {
	newest := p.Latest(unit)
	tree, err := p.Tree(unit.Transport)
	if newest == nil || err != nil || slices.Contains(p.CurrentSources(unit), newest.Sources) {
		return ""
	}
	then := sources.TreeOf(newest.Sources)
	if then == tree.Hash {
		return "its config or stack files changed"
	}
	change, _ := p.changes.get([2]string{then, tree.Hash}, func() (string, error) {
		const named = 3
		manifest := p.Store.Manifest(then)
		changed := tree.ChangedSince(manifest)
		switch {
		case manifest == nil:
			return "the files under its dir changed", nil
		case len(changed) > named:
			return fmt.Sprintf("%s and %d more files changed", strings.Join(changed[:named], ", "), len(changed)-named), nil
		}
		return strings.Join(changed, ", ") + " changed", nil
	})
	return change
}

// CurrentSources gives a unit's fingerprints on its own stack and on its embedded one. Call it after
// Findings, which reports any failure to read them.
func (p *Project) CurrentSources(unit plan.Unit) (fingerprints []string) {
	for _, on := range p.onEachStack(unit) {
		current, _ := p.Sources(on)
		fingerprints = append(fingerprints, current)
	}
	return fingerprints
}
