package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/runnerinfo"
)

// inheritedKeys may be set on a transport, for all its configurations, and on each of them.
type inheritedKeys struct {
	TestName value                `key:"name,test-name" example:"'TestKafka/{{configuration}}/{{test}}'"` // The full name of a behaviour's test, with {{test}} in it.
	Stack    *Stack               `key:"stack,stack-name"`                                                // The stack that its units run against.
	Embedded *Stack               `key:"embedded,embedded-name"`                                          // A stack that needs no Docker, for --embedded.
	Env      []value              `key:"env,test-env"`                                                    // Variables given to the tests. They win over the stack's.
	Tests    map[*Behaviour]value `key:"tests,tests"`                                                     // Its own word for a behaviour's test, by the behaviour's id.
	Controls []value              `key:"controls,controls"`                                               // Controls for each of its units.
}

// transportKeys adds to a Transport the keys that only its configurations and units keep.
type transportKeys struct {
	*Transport
	inheritedKeys
	Budget  time.Duration `key:"timeout,duration"`              // The budget of its units, unless their class sets one.
	Entries []value       `key:"configurations,configurations"` // The ways to set it up. Each is a ledger row.

	leftOutAt, quarantineAt, splitAt value
}

// configurationKeys is a configuration as it was written, and then with what it inherits.
type configurationKeys struct {
	Row string `key:"row,text"` // Its ledger row; by default "transport / configuration".
	inheritedKeys

	at        value
	transport *transportKeys
	result    *Configuration
}

func (c configurationKeys) id() string { return c.transport.Name + "/" + c.at.name }

func readTransports(v value) []*Transport {
	if len(v.entries()) == 0 {
		v.fail("there is no transport; add one, such as `kafka: {runner: go, name: \"TestKafka/{{test}}\"}`")
	}
	return mapped(v.named("transport"), readTransport)
}

func readTransport(v value) *Transport {
	t := &transportKeys{Transport: &Transport{Name: v.name}}
	s := v.section(fmt.Sprintf("transport %q", v.name)).decode(t)
	t.Line = s.get("dir").key.Line
	t.TestName.uses(inName)
	applyRunner(t.Transport, s)
	refuseAuto(t.Transport, s)
	t.leftOutAt, t.quarantineAt, t.splitAt = s.get("left-out"), s.get("quarantine"), s.get("split")
	if !t.Rest {
		s.refuse("only a rest unit's tests can be quarantined, and it has no `rest: true`", "quarantine")
		s.refuse("only a rest unit can be split, and it has no `rest: true`", "split")
	}
	if runnerinfo.Named(t.Runner).Unfiltered {
		s.refuse("its command picks the tests itself, for one unit at a time", "split", "batch")
	}
	if !t.Rest || !slices.Contains(runnerinfo.Named(t.Runner).Keys, "packages") {
		s.refuse("only a transport with `rest: true` and `packages` answers for every test in its dir", "left-out")
	}
	switch {
	case len(t.Entries) > 0:
	case t.Rest && !t.TestName.given():
		s.refuse("it has no name, so it runs only its rest unit", "variants", "tests", "controls", "batch")
	default:
		t.Entries = []value{{r: v.r, name: "default", key: v.key}}
	}
	for _, entry := range t.Entries {
		if v.r.err == nil {
			v.r.readConfiguration(entry, t, s)
		}
	}
	if t.Rest && v.r.err == nil {
		t.readRest(s)
	}
	return t.Transport
}

// readRest gives the rest unit the transport's own stack and variables, or where only its configurations
// have a stack, those of the first.
func (t *transportKeys) readRest(s *section) {
	t.RestConfiguration = &Configuration{Name: "-", Stack: t.Stack, Embedded: t.Embedded}
	if t.Stack == nil && len(t.Configurations) > 0 && t.Configurations[0].Stack != nil {
		first := t.Configurations[0]
		t.RestConfiguration.Stack, t.RestConfiguration.Embedded, t.RestConfiguration.Env = first.Stack, first.Embedded, first.Env
	} else {
		t.RestConfiguration.Env = environment(t.Env, t.RestConfiguration.readVariable)
	}
	if slices.ContainsFunc(t.Configurations, func(c *Configuration) bool { return c.Name == t.RestConfiguration.Name }) {
		s.get("rest").fail("the configuration %q would share its name with the rest unit; rename it", t.RestConfiguration.Name)
	}
	s.r.withRest = append(s.r.withRest, t)
}

// applyRunner refuses the keys that belong to other runners, and fills in this one's defaults.
func applyRunner(t *Transport, s *section) {
	runner := runnerinfo.Named(t.Runner)
	for _, other := range runnerinfo.Runners {
		s.refuse(fmt.Sprintf("the %s runner takes it, but the %s runner does not", other.Name, runner.Name), without(other.Keys, runner.Keys...)...)
	}
	s.need(runner.Required...)
	if t.Platform == "" && len(runner.Platforms) > 0 {
		t.Platform = runner.Platforms[0]
	}
	if len(t.Packages) == 0 {
		t.Packages = slices.Clone(runner.Packages)
	}
}

func readVariants(v value) []string {
	variants := names{}
	return v.distinctItems(func(item value) string {
		variants.add("variant", item.line(), item)
		return item.line()
	})
}

func testArgument(v value) string {
	if slices.Contains(v.uses(inCommand), "patterns") && v.verbatim() != "{{patterns}}" {
		v.fail(`{{patterns}} becomes one argument for each pattern, so it must stand alone; write "{{patterns}}"`)
	}
	return v.verbatim()
}

func findStack(v value) *Stack {
	stack := v.r.stacks[fold(v.text())]
	if len(v.r.stacks) == 0 {
		v.fail("unknown stack %q; declare it under stacks, or remove this key", v.text())
	} else if stack == nil && v.r.err == nil {
		v.choice("stack", mapped(v.r.plan.Stacks, func(s *Stack) string { return s.Name }))
	}
	return stack
}

func findEmbeddedStack(v value) *Stack {
	// A config may name its embedded stack before it has one. Once it has any, a wrong name is a typo.
	p := v.r.plan
	if v.r.stacks[fold(v.text())] == nil && !slices.ContainsFunc(p.Stacks, func(s *Stack) bool { return len(s.Process) > 0 }) {
		p.warnings = append(p.warnings, fmt.Sprintf(
			"%s:%d: embedded stack %q is not under stacks, so its units cannot run embedded; declare it with a process",
			v.r.file, v.key.Line, v.line()))
		return nil
	}
	stack := findStack(v)
	if stack != nil && stack.NeedsDocker() {
		v.fail("embedded stack %q has compose files, so it needs Docker; name a stack with a process", stack.Name)
	}
	return stack
}

func (r *reader) readConfiguration(v value, t *transportKeys, transport *section) {
	c := configurationKeys{at: v, transport: t}
	s := v.section(fmt.Sprintf("configuration %q", v.name)).decode(&c)
	if !c.TestName.given() {
		transport.need("name")
		c.TestName = t.TestName
	}
	c.Controls = distinct(slices.Concat(t.Controls, c.Controls), value.text)
	c.result = &Configuration{
		Name:     v.name,
		Row:      cmp.Or(c.Row, t.Name+" / "+v.name),
		TestName: c.TestName.line(),
		Controls: mapped(c.Controls, value.text),
		Stack:    cmp.Or(c.Stack, t.Stack),
		Embedded: cmp.Or(c.Embedded, t.Embedded),
	}
	c.result.Env = environment(slices.Concat(c.Env, t.Env), c.result.readVariable)
	t.Configurations = append(t.Configurations, c.result)
	r.configurations = append(r.configurations, c)

	row := s.get("row")
	row.name = c.id()
	if earlier, taken := r.rows[rowKey(c.result.Row)]; taken {
		row.fail("%s and %s (line %d) would share the ledger row %q; give one a row of its own", row.name, earlier.name, earlier.key.Line, c.result.Row)
	}
	r.rows[rowKey(c.result.Row)] = row
	r.checkLimits(c)
}

// readVariable reads a variable of the tests, whose placeholders must exist on both stacks.
func (c *Configuration) readVariable(v value) string {
	stack := cmp.Or(c.Stack, &Stack{})
	for _, s := range []*Stack{stack, cmp.Or(c.Embedded, stack)} {
		v.uses(stackPlaceholders(s.NeedsDocker(), len(s.Process) > 0))
	}
	return v.verbatim()
}

// rowKey is the same for rows that a reader would take for one.
func rowKey(row string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(row, "/", " / ")), " "))
}
