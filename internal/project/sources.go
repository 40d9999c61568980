package project

import (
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
		return p.reader.Stack(stack)
	})
}

// EditedInStack names one of the stack's files that has changed since the sources were read, or gives "".
func (p *Project) EditedInStack(stack *plan.Stack) string {
	if files, _ := p.stackFiles(stack); files != nil {
		return files.Edited()
	}
	return ""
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
