package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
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
	if c.transport.Runner == "command" {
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
	var all []Expectation
	var places []*yaml.Node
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
			Expected:      slices.Clone(all[start:]),
		})
	}
	if b.err == nil {
		b.refuseOverlap(t.Name+"/"+c.Name, c.name, all, places)
	}
	return b.plan.Units[first:]
}

// namer checks a `name` and compiles it, once however many configurations use it.
func (b *builder) namer(name field, t *Transport) *template.Template {
	text, uses := name.line(), name.uses(inName)
	switch varies := slices.Contains(uses, "variant"); {
	case !slices.Contains(uses, "test"):
		name.fail("name has no {{test}}, so every behaviour would match the same tests; put it where the test's own name goes")
	case len(t.Variants) > 0 && !varies:
		name.fail("name has no {{variant}}, so %s would match the same tests; add it, or remove variants", strings.Join(t.Variants, " and "))
	case len(t.Variants) == 0 && varies:
		name.fail("name has {{variant}}, but transport %q has no variants; add them, such as `variants: [Sync, Async]`", t.Name)
	}
	if b.namers[text] == nil && b.err == nil {
		namer, err := compile(text, map[string]any{
			"transport":     func() string { return b.naming.transport },
			"configuration": func() string { return b.naming.configuration },
			"class":         func() string { return b.naming.class },
			"variant":       func() string { return b.naming.variant },
			"test":          func() string { return b.naming.test },
		})
		if err != nil {
			name.fail("name: %s", templateProblem(err))
		}
		b.namers[text] = namer
	}
	return b.namers[text]
}

func (b *builder) pattern(namer *template.Template, name field, runner string) Pattern {
	if b.err != nil {
		return Pattern{}
	}
	var text strings.Builder
	if err := namer.Execute(&text, nil); err != nil {
		name.fail("name: %s", templateProblem(err))
	}
	p := Pattern{Text: text.String(), Separator: "."}
	if runner == "go" {
		p = Pattern{Text: strings.ReplaceAll(p.Text, " ", "_"), Separator: "/"}
	}
	switch {
	case len(p.Text) > maxPatternLength:
		name.fail("name gives a pattern of %d bytes, and the limit is %d; shorten it with *", len(p.Text), maxPatternLength)
	case strings.HasPrefix(p.Text, "^") || strings.HasSuffix(p.Text, "$"):
		name.fail("name gives %q, but it is no regular expression and is anchored already; remove the ^ and $", p.Text)
	case strings.Contains(p.Text, "**"):
		name.fail("name gives %q, but a * never leaves its segment; write one * for each segment", p.Text)
	case p.Text == "" || strings.HasSuffix(p.Text, "/") || !p.dotted() && p.Text[0] == '/':
		name.fail("name gives %q, which has an empty segment; a match takes everything beneath it, so remove the \"/\"", p.Text)
	}
	return p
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
