package plan

import (
	"time"

	"go.yaml.in/yaml/v3"
)

// builder fills a plan in from what its reader reads, and remembers where each part was declared for
// the faults that show only once all is read.
type builder struct {
	*reader
	plan   *Plan
	budget time.Duration

	classes        []declaredClass // those that have behaviours
	testPlaces     map[*Behaviour]*yaml.Node
	targets        []mutantTarget
	stacks         map[string]*Stack // by folded name
	stackNames     []string
	configurations []declaredConfiguration
	rows           map[string]field // by rowKey
	expectations   int

	namers map[string]namer // by their text; each reads naming
	naming struct{ transport, configuration, class, variant, test string }
}

func newBuilder(r *reader, p *Plan, budget time.Duration) *builder {
	return &builder{
		reader: r, plan: p, budget: budget,
		testPlaces: map[*Behaviour]*yaml.Node{},
		stacks:     map[string]*Stack{},
		rows:       map[string]field{},
		namers:     map[string]namer{},
	}
}

// tests gives the most that a configuration's units can expect.
func (b *builder) tests(c declaredConfiguration) int {
	tests := 0
	for _, class := range b.classes {
		tests += len(class.Behaviours) + len(class.controls) + len(c.controls)
	}
	return tests * max(1, len(c.transport.Variants))
}

// checkLimits counts a configuration in. No unit is made until all are, so a refusal is quick.
func (b *builder) checkLimits(c declaredConfiguration) {
	tests := b.tests(c)
	b.expectations += tests
	name := c.transport.Name + "/" + c.Name
	switch {
	case tests > maxRowTests:
		c.at.fail("%s expects %d tests, and the limit is %d; split the config", name, tests, maxRowTests)
	case len(b.configurations)*len(b.classes) > maxUnits:
		c.at.fail("%s takes the plan past the limit of %d units; split the config", name, maxUnits)
	case b.expectations > maxExpectations:
		c.at.fail("%s takes the plan past the limit of %d expected tests; split the config", name, maxExpectations)
	}
}
