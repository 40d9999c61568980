package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/toolchain"
)

// split makes the units of each configuration.
func (b *builder) split() {
	runs := map[string]string{}
	for _, c := range b.configurations {
		if b.err != nil {
			return
		}
		run := c.run(b.addUnits(c))
		if twin, taken := runs[run]; taken {
			c.at.fail("configurations %q and %q of %s would run the very same tests with the same env and stack; "+
				"put {{configuration}} in name, or give one its own name, env or stack", twin, c.Name, c.transport.Name)
		}
		runs[run] = c.Name
	}
}

// run sums up all that a configuration's tests can see of it.
func (c declaredConfiguration) run(units []Unit) string {
	var run strings.Builder
	fmt.Fprintf(&run, "%p %p", c.transport, c.Stack)
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		run.WriteString("\x00" + name + "=" + c.Env[name])
	}
	if toolchain.Named(c.transport.Runner).Unfiltered {
		run.WriteString("\x00" + c.Name) // it is told, in CONFRUN_CONFIGURATION
	}
	for _, unit := range units {
		for _, e := range unit.Expected {
			if e.Behaviour != "" {
				run.WriteByte(0)
				run.WriteString(e.Pattern.Text)
			}
		}
	}
	return run.String()
}

// addUnits splits one configuration into its units, and gives them.
func (b *builder) addUnits(c declaredConfiguration) []Unit {
	t := c.transport
	namer := b.namer(c.name, t.Transport)
	variants := t.Variants
	if len(variants) == 0 {
		variants = []string{""}
	}
	b.naming.transport, b.naming.configuration = t.Name, c.Name
	all := make([]Expectation, 0, b.tests(c))
	places := make([]*yaml.Node, 0, cap(all))
	first := len(b.plan.Units)
	for _, class := range b.classes {
		b.naming.class = class.Name
		start := len(all)
		expect := func(e Expectation, test string, at *yaml.Node) {
			for _, e.Variant = range variants {
				b.naming.variant, b.naming.test = e.Variant, test
				e.Pattern = b.pattern(namer, c.name, t.Runner)
				all, places = append(all, e), append(places, at)
			}
		}
		for _, behaviour := range class.Behaviours {
			expect(Expectation{Behaviour: behaviour.ID, Count: behaviour.Count}, behaviour.Test, b.testPlaces[behaviour])
		}
		for _, control := range joinControls(class.controls, c.controls) {
			expect(Expectation{Control: control.test, Count: 1}, control.test, control.at)
		}
		b.plan.Units = append(b.plan.Units, Unit{
			ID:            t.Name + "/" + c.Name + "/" + class.Name,
			Transport:     t.Transport,
			Configuration: c.Configuration,
			Class:         class.Class,
			Stack:         c.Stack,
			Budget:        cmp.Or(class.budget, t.budget, b.budget),
			Behaviours:    slices.Clip(class.Behaviours),
			Expected:      slices.Clip(all[start:]),
		})
	}
	if b.err == nil {
		b.refuseOverlap(t.Name+"/"+c.Name, c.name, all, places)
	}
	return b.plan.Units[first:]
}

// refuseOverlap fails if one test could count twice within a configuration, in any of its classes.
func (b *builder) refuseOverlap(row string, name field, all []Expectation, places []*yaml.Node) {
	patterns := Unit{Expected: all}.Patterns()
	i, j, found := firstOverlap(patterns, func(i, j int) bool {
		return all[i].Control != "" && all[j].Control != "" && all[i].Variant == all[j].Variant
	})
	if !found {
		return
	}
	both := fmt.Sprintf("could match the same test in %s: %q and %q", row, patterns[i].Text, patterns[j].Text)
	if places[i] == places[j] && all[i].Behaviour == all[j].Behaviour {
		name.fail("variants %s and %s %s; make name tell them apart", all[i].Variant, all[j].Variant, both)
		return
	}
	b.fail(places[j], "%s (line %d) and %s %s; give each a test that the other cannot match",
		all[i].subject(), places[i].Line, all[j].subject(), both)
}

func (e Expectation) subject() string {
	if e.Control != "" {
		return "control " + e.Control
	}
	return "behaviour " + e.Behaviour
}
