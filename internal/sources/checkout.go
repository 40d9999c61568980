// Package sources answers "what does this result depend on?", so that an attempt counts only for the content that it
// ran, in whichever checkout. A unit depends on the whole repository, less what its config or its toolchain rules out.
package sources

import (
	"cmp"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/memo"
	"github.com/confrun/confrun/plan"
)

// Checkout is a plan's working tree. It reads each file once, when first asked, and is safe for use by several goroutines.
type Checkout struct {
	plan   *plan.Plan
	store  *store.Store
	reader *reader
	units  map[string]plan.Unit
	// current is the working tree, where this is an earlier commit of it.
	current *Checkout

	outputs          func() map[string]bool
	placesAmongTwins func() map[*plan.Configuration]string

	inputs     memo.Map[*plan.Transport, []runnerinfo.Input]
	trees      memo.Map[treeKey, *tree]
	stacks     memo.Map[*plan.Stack, *stackFiles]
	identities memo.Map[unitOnStack, Identity]
	changes    memo.Map[[2]string, []string]
}

type unitOnStack struct {
	unit  string
	stack *plan.Stack
}

// Identity is what a unit on one stack runs.
type Identity struct {
	Fingerprint string
	// Lineage is the same without the config's labels, so that history survives a renaming.
	Lineage string
}

// Open reads nothing yet. The store keeps what saves time, and the names of confrun's own files.
func Open(p *plan.Plan, s *store.Store) *Checkout {
	c := &Checkout{plan: p, store: s, units: make(map[string]plan.Unit, len(p.Units))}
	for _, unit := range p.Units {
		c.units[unit.ID] = unit
	}
	c.reader = &reader{root: p.Root, isOutput: c.isOutput, hashes: &hashCache{folder: s.Hashes}}
	c.outputs = sync.OnceValue(c.listOutputs)
	c.placesAmongTwins = sync.OnceValue(func() map[*plan.Configuration]string { return placesAmongTwins(p) })
	return c
}

// Unit finds one of the plan's units by its id.
func (c *Checkout) Unit(id string) (plan.Unit, bool) {
	unit, exists := c.units[id]
	return unit, exists
}

// Whole undoes a selection of behaviours, and keeps the unit's stack.
func (c *Checkout) Whole(unit plan.Unit) plan.Unit {
	whole := c.units[unit.ID]
	whole.Stack = unit.Stack
	return whole
}

// Identify gives the identity of the whole unit on its stack.
func (c *Checkout) Identify(unit plan.Unit) (Identity, error) {
	return c.identities.Get(unitOnStack{unit.ID, unit.Stack}, func() (Identity, error) {
		tree, err := c.treeOf(unit)
		if err != nil {
			return Identity{}, err
		}
		stack, err := c.filesOf(unit.Stack)
		whole, place := c.Whole(unit), c.placesAmongTwins()[unit.Configuration]
		return Identity{fingerprint(c.plan, whole, tree, stack), lineage(c.plan, whole, tree, stack, place)}, err
	})
}

// Sources gives the fingerprint of the unit on its stack.
func (c *Checkout) Sources(unit plan.Unit) (string, error) {
	identity, err := c.Identify(unit)
	return identity.Fingerprint, err
}

// CurrentSources gives a unit's fingerprints on its own stack and on its embedded one. Call it after something that
// reports a failure to read them.
func (c *Checkout) CurrentSources(unit plan.Unit) (fingerprints []string) {
	for _, on := range unit.OnEachStack() {
		current, _ := c.Sources(on)
		fingerprints = append(fingerprints, current)
	}
	return fingerprints
}

// ReadSources reads the units' files side by side, since a toolchain may take a while to name them.
func (c *Checkout) ReadSources(units []plan.Unit) error {
	units = slices.CompactFunc(slices.Clone(units), func(a, b plan.Unit) bool {
		return a.Transport == b.Transport && a.Stack == b.Stack && a.Rest == b.Rest
	})
	return cmp.Or(iter.Map(units, func(unit *plan.Unit) error {
		_, err := c.Identify(*unit)
		return err
	})...)
}
