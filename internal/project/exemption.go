package project

import (
	"slices"

	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Exemption gives the right to write N/A for a finding, in the light of the rest of its row and its column.
// A unit whose attempts cannot be read lends it nothing.
func (p *Project) Exemption(unit plan.Unit, f verdict.Finding) (verdict.Exemption, error) {
	var around verdict.Surroundings
	if !f.Untested() {
		return f.Exemption(around)
	}
	stack := unit.Configuration.Stack
	if embedded := unit.Configuration.Embedded; embedded != nil && embedded.Name == f.Newest.Stack.Name {
		stack = embedded
	}
	around.Probed = stack != nil && (stack.NeedsDocker() || len(stack.Process) > 0 || len(stack.Ready) > 0)

	for _, on := range unit.Only(f.Behaviour).OnEachStack() {
		findings, _ := p.FindingsOnStack(on)
		around.OnEachStack = append(around.OnEachStack, findings...)
	}

	seenElsewhere := false
	for _, other := range p.Plan.Units {
		var findings []verdict.Finding
		switch {
		case other.Configuration == unit.Configuration:
			other.Stack = stack
			findings, _ = p.FindingsOnStack(other)
			findings = slices.DeleteFunc(findings, func(f verdict.Finding) bool { return f.Kind != verdict.Passed })
		case other.Class == unit.Class && !seenElsewhere:
			findings, _ = p.Findings(other.Only(f.Behaviour))
			findings = slices.DeleteFunc(findings, func(f verdict.Finding) bool { return f.Kind == verdict.Unproven })
			seenElsewhere = len(findings) > 0
		}
		for _, f := range findings {
			around.Attempts = append(around.Attempts, f.Newest)
		}
	}
	return f.Exemption(around)
}
