package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/toolchain"
)

var (
	transportKeys = []string{
		"runner", "name", "stack", "embedded", "dir", "packages", "args", "command", "build", "prepare",
		"framework", "platform", "timeout", "env", "controls", "variants", "configurations",
	}
	configurationKeys = []string{"row", "name", "stack", "embedded", "env", "controls"}

	runners   = ofRunners(func(r toolchain.Runner) []string { return []string{r.Name} })
	platforms = ofRunners(func(r toolchain.Runner) []string { return r.Platforms })
)

func ofRunners(fact func(toolchain.Runner) []string) []string {
	var all []string
	for _, runner := range toolchain.Runners {
		all = append(all, fact(runner)...)
	}
	return all
}

const defaultConfiguration = "default"

// declaredTransport is a transport with what its configurations inherit.
type declaredTransport struct {
	*Transport
	section  section
	budget   time.Duration // 0 unless it sets its own
	controls []control
	env      []field
	stack    *Stack
	embedded *Stack
}

// declaredConfiguration is a configuration with what its units are made from.
type declaredConfiguration struct {
	*Configuration
	transport *declaredTransport
	at        field
	name      field // its own `name`, or its transport's
	controls  []control
}

func (b *builder) readTransports(transports field) {
	entries := transports.declarations("transport")
	if len(entries) == 0 {
		transports.fail("there is no transport; add one, such as `kafka: {runner: go, name: \"TestKafka/{{test}}\"}`")
	}
	for _, entry := range entries {
		s := entry.section(fmt.Sprintf("transport %q", entry.name), transportKeys)
		t := &declaredTransport{
			Transport: readSuite(entry.name, s),
			section:   s,
			budget:    s.get("timeout").duration(0),
			controls:  readControls(s.get("controls")),
			env:       s.get("env").entries(),
			stack:     b.stack(s.get("stack")),
			embedded:  b.embeddedStack(s.get("embedded")),
		}
		s.get("name").uses(inName)
		configurations := s.get("configurations").declarations("configuration")
		if len(configurations) == 0 {
			configurations = []field{{r: b.reader, name: defaultConfiguration, key: entry.key}}
		}
		for _, configuration := range configurations {
			if b.err != nil {
				return
			}
			b.readConfiguration(t, configuration)
		}
		b.plan.Transports = append(b.plan.Transports, t.Transport)
	}
}

// readSuite reads how a transport's tests are built and run.
func readSuite(name string, s section) *Transport {
	if !s.get("runner").given() {
		s.fail("%s has no runner; add one of %s", s.what, strings.Join(runners, ", "))
	}
	variants := names{}
	t := &Transport{
		Name:      name,
		Line:      s.get("dir").key.Line,
		Runner:    s.get("runner").choice("runner", runners),
		Dir:       s.get("dir").path("."),
		Packages:  s.get("packages").list(field.line),
		Args:      s.get("args").arguments(inPlain.literal),
		Command:   s.get("command").command(commandArgument),
		Build:     s.get("build").command(inPlain.literal),
		Prepare:   s.get("prepare").command(inPrepare.template),
		Framework: s.get("framework").line(),
		Platform:  s.get("platform").choice("platform", platforms),
		Variants: s.get("variants").list(func(item field) string {
			variants.add("variant", item.line(), item)
			return item.line()
		}),
	}
	runner := toolchain.Named(t.Runner)
	for _, other := range toolchain.Runners {
		foreign := slices.DeleteFunc(slices.Clone(other.Keys), func(key string) bool { return slices.Contains(runner.Keys, key) })
		s.refuse(fmt.Sprintf("the %s runner does not take it, as the %s runner does", runner.Name, other.Name), foreign...)
	}
	for _, key := range runner.Required {
		s.need(key, `[./run-tests.sh, "{{results}}"]`)
	}
	if t.Platform == "" && len(runner.Platforms) > 0 {
		t.Platform = runner.Platforms[0]
	}
	if len(t.Packages) == 0 {
		t.Packages = slices.Clone(runner.Packages)
	}
	return t
}

func commandArgument(f field) string {
	if slices.Contains(f.uses(inCommand), "patterns") && f.verbatim() != "{{patterns}}" {
		f.fail(`{{patterns}} becomes one argument for each pattern, so it must stand alone; write "{{patterns}}"`)
	}
	return f.verbatim()
}

// literal reads a value that nothing expands later.
func (allowed placeholders) literal(f field) string {
	text, _ := Expand(allowed.template(f), nil) // a fault in it has just been reported
	return text
}

// stack gives the stack that a key names, or nil where the key is absent.
func (b *builder) stack(f field) *Stack {
	stack := b.stacks[fold(f.text())]
	if f.given() && len(b.stacks) == 0 {
		f.fail("unknown stack %q; declare it under stacks, or remove this key", f.text())
	} else if stack == nil {
		f.choice("stack", b.stackNames)
	}
	return stack
}

func (b *builder) embeddedStack(f field) *Stack {
	// A config may name its embedded stack before it has one. Once it has any, a wrong name is a typo.
	if f.given() && b.stacks[fold(f.text())] == nil &&
		!slices.ContainsFunc(b.plan.Stacks, func(s *Stack) bool { return len(s.Process) > 0 }) {
		b.plan.warnings = append(b.plan.warnings, fmt.Sprintf(
			"%s:%d: embedded stack %q is not under stacks, so its units cannot run embedded; declare it with a process",
			b.file, f.key.Line, f.line()))
		return nil
	}
	stack := b.stack(f)
	if stack != nil && stack.NeedsDocker() {
		f.fail("embedded stack %q has compose files, so it needs Docker; name a stack with a process", stack.Name)
	}
	return stack
}

func (b *builder) readConfiguration(t *declaredTransport, f field) {
	s := f.section(fmt.Sprintf("configuration %q", f.name), configurationKeys)
	name := s.get("name")
	if !name.given() {
		name = t.section.need("name", `"TestKafka/{{configuration}}/{{test}}"`)
	}
	controls := joinControls(t.controls, readControls(s.get("controls")))
	c := &Configuration{
		Name:     f.name,
		Row:      cmp.Or(s.get("row").line(), t.Name+" / "+f.name),
		TestName: name.line(),
		Controls: controlTests(controls),
		Stack:    cmp.Or(b.stack(s.get("stack")), t.stack),
		Embedded: cmp.Or(b.embeddedStack(s.get("embedded")), t.embedded),
	}
	c.Env = readTestEnv(c, slices.Concat(t.env, s.get("env").entries()))
	t.Configurations = append(t.Configurations, c)

	row := s.get("row")
	row.name = t.Name + "/" + c.Name
	if earlier, taken := b.rows[rowKey(c.Row)]; taken {
		row.fail("%s and %s (line %d) would share the ledger row %q; give one a row of its own", row.name, earlier.name, earlier.key.Line, c.Row)
	}
	b.rows[rowKey(c.Row)] = row

	declared := declaredConfiguration{c, t, f, name, controls}
	b.configurations = append(b.configurations, declared)
	b.checkLimits(declared)
}

// readTestEnv reads the variables of a configuration. Later ones win, and each must make sense on
// both of its stacks.
func readTestEnv(c *Configuration, variables []field) map[string]string {
	if len(variables) == 0 {
		return nil
	}
	env := make(map[string]string, len(variables))
	for _, variable := range slices.Backward(variables) {
		if _, overridden := env[variable.name]; overridden {
			continue
		}
		variable.checkVariable(variable.name)
		env[variable.name] = c.Stack.placeholders().template(variable)
		if c.Embedded != nil {
			variable.uses(c.Embedded.placeholders())
		}
	}
	return env
}

// rowKey is the same for rows that a reader would take for one.
func rowKey(row string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(row, "/", " / ")), " "))
}
