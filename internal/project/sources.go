package project

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/confrun/confrun/internal/attempt"
	"github.com/confrun/confrun/internal/sources"
	"github.com/confrun/confrun/plan"
)

type unitOnStack struct {
	unit  string
	stack *plan.Stack
}

// Sources gives the fingerprint of the unit on its stack.
func (p *Project) Sources(unit plan.Unit) (string, error) {
	return p.fingerprints.get(unitOnStack{unit.ID, unit.Stack}, func() (string, error) {
		tree, err := p.Tree(unit.Transport)
		if err != nil {
			return "", err
		}
		stackHash, err := p.stackHashes.get(unit.Stack, func() (string, error) {
			return sources.HashStack(context.Background(), p.Plan, unit.Stack, p.writtenByConfrun())
		})
		return sources.Fingerprint(p.Plan, p.Whole(unit), tree, stackHash), err
	})
}

// Tree gives the content of the transport's dir.
func (p *Project) Tree(transport *plan.Transport) (*sources.Tree, error) {
	dir := p.Plan.Path(transport.Dir)
	return p.trees.get(dir, func() (*sources.Tree, error) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, &plan.Error{File: p.Plan.File, Line: transport.Line, Message: fmt.Sprintf(
				"the dir of transport %s, %s, is not a folder; give one relative to the config", transport.Name, transport.Dir)}
		}
		tree, err := sources.ReadTree(context.Background(), dir, p.writtenByConfrun())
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
	if newest == nil || err != nil {
		return ""
	}
	for _, on := range p.onEachStack(unit) {
		if current, _ := p.Sources(on); current == newest.Sources {
			return ""
		}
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
