package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/runnerinfo"
)

const (
	maxUnits         = 50_000
	maxExpectations  = 1_000_000 // over the whole plan
	maxRowTests      = 5_000     // expectations of one configuration
	maxPatternLength = 1_000
)

// checkLimits counts a configuration's tests. No unit is made until all are counted, so a refusal is quick.
func (r *reader) checkLimits(c configurationKeys) {
	tests := 0
	for _, class := range r.classes {
		tests += (len(class.Behaviours) + len(class.Controls) + len(c.Controls)) * max(1, len(c.transport.Variants))
	}
	switch r.expectations += tests; {
	case tests > maxRowTests:
		c.at.fail("%s expects %d tests, and the limit is %d; split the config", c.id(), tests, maxRowTests)
	case len(r.configurations)*len(r.classes) > maxUnits:
		c.at.fail("%s takes the plan past the limit of %d units; split the config", c.id(), maxUnits)
	case r.expectations > maxExpectations:
		c.at.fail("%s takes the plan past the limit of %d expected tests; split the config", c.id(), maxExpectations)
	}
}

// split makes the units of each configuration, and refuses two that would do the same work.
func (r *reader) split(budget time.Duration) {
	seen := map[string]string{}
	for _, c := range r.configurations {
		if r.err != nil {
			return
		}
		work := fmt.Appendf(nil, "%p %p %q", c.transport, c.result.Stack, c.result.Env)
		if runnerinfo.Named(c.transport.Runner).Unfiltered {
			work = append(work, c.at.name...) // it is told the name, in CONFRUN_CONFIGURATION
		}
		for _, e := range r.addUnits(c, budget) {
			if e.Behaviour != "" {
				work = append(work, "\x00"+e.Pattern.Text...)
			}
		}
		if other, taken := seen[string(work)]; taken {
			c.at.fail("configurations %q and %q of %s would run the very same tests with the same env and stack; "+
				"put {{configuration}} in name, or give one its own name, env or stack", other, c.at.name, c.transport.Name)
		}
		seen[string(work)] = c.at.name
	}
}

// addUnits splits one configuration into its units, and gives all that they expect.
func (r *reader) addUnits(c configurationKeys, budget time.Duration) (all []Expectation) {
	t, pattern := c.transport, c.compileName()
	variants := t.Variants
	if len(variants) == 0 {
		variants = []string{""}
	}
	var places []value // where the test of each expectation is named
	for _, class := range r.classes {
		start := len(all)
		expect := func(e Expectation, test value) {
			for _, e.Variant = range variants {
				e.Pattern = pattern(class.Name, e.Variant, test.text())
				all, places = append(all, e), append(places, test)
			}
		}
		for _, behaviour := range class.Behaviours {
			expect(Expectation{Behaviour: behaviour.ID, Count: behaviour.Count}, c.testOf(behaviour))
		}
		for _, control := range distinct(slices.Concat(class.ControlTests, c.Controls), value.text) {
			expect(Expectation{Control: control.text(), Count: 1}, control)
		}
		r.plan.Units = append(r.plan.Units, Unit{
			ID:            c.id() + "/" + class.Name,
			Transport:     t.Transport,
			Configuration: c.result,
			Class:         class.Class,
			Stack:         c.result.Stack,
			Budget:        cmp.Or(class.Budget, t.Budget, budget),
			Behaviours:    slices.Clip(class.Behaviours),
			Expected:      slices.Clone(all[start:]),
		})
	}
	if r.err == nil {
		c.refuseOverlap(all, places)
	}
	return all
}

// testOf gives what fills {{test}} for a behaviour: the configuration's word, the transport's or its own.
func (c configurationKeys) testOf(behaviour *Behaviour) value {
	return cmp.Or(c.Tests[behaviour], c.transport.Tests[behaviour], c.at.r.testKeys[behaviour])
}

// asFormat turns a `name` into a format for Sprintf, as far as it has only plain placeholders.
var asFormat = strings.NewReplacer("%", "%%",
	"{{transport}}", "%[1]s", "{{configuration}}", "%[2]s", "{{class}}", "%[3]s", "{{variant}}", "%[4]s", "{{test}}", "%[5]s")

// compileName checks the configuration's `name`, and gives a function that fills it in.
func (c configurationKeys) compileName() func(class, variant, test string) Pattern {
	name, t := c.TestName, c.transport
	switch uses := name.uses(inName); {
	case !slices.Contains(uses, "test"):
		name.fail("name has no {{test}}, so every behaviour would match the same tests; put it where the test's own name goes")
	case strings.Contains(name.text(), "**"):
		name.fail("name has **, but a * never leaves its segment; write one * for each segment")
	case len(t.Variants) > 0 && !slices.Contains(uses, "variant"):
		name.fail("name has no {{variant}}, so %s would match the same tests; add it, or remove variants", strings.Join(t.Variants, " and "))
	case len(t.Variants) == 0 && slices.Contains(uses, "variant"):
		name.fail("name has {{variant}}, but transport %q has no variants; add them, such as `variants: [Sync, Async]`", t.Name)
	}
	var current struct{ class, variant, test string }
	parsed, _ := compile(name.text(), map[string]any{ // uses has reported any error
		"transport": t.Name, "configuration": c.at.name, "class": func() string { return current.class },
		"variant": func() string { return current.variant }, "test": func() string { return current.test },
	})
	format, goNames := asFormat.Replace(name.text()), runnerinfo.Named(t.Runner).GoNames
	return func(class, variant, test string) Pattern {
		if name.r.err != nil {
			return Pattern{}
		}
		text := fmt.Sprintf(format, t.Name, c.at.name, class, variant, test)
		if strings.Contains(format, "{{") { // only such a name needs the template, which is slower
			current.class, current.variant, current.test = class, variant, test
			var out strings.Builder
			if err := parsed.Execute(&out, nil); err != nil {
				name.fail("name: %s", templateProblem(err))
			}
			text = out.String()
		}
		switch {
		case len(text) > maxPatternLength:
			name.fail("name gives a pattern of %d bytes, and the limit is %d; shorten it with *", len(text), maxPatternLength)
		case strings.HasPrefix(text, "^") || strings.HasSuffix(text, "$"):
			name.fail("name gives %q, but it is no regular expression and is anchored already; remove the ^ and $", text)
		case text == "" || strings.HasSuffix(text, "/") || goNames && text[0] == '/':
			name.fail("name gives %q, which has an empty segment; a match takes everything beneath it, so remove the \"/\"", text)
		case goNames:
			return Pattern{Text: strings.ReplaceAll(text, " ", "_"), Separator: "/"}
		}
		return Pattern{Text: text, Separator: "."}
	}
}

// refuseOverlap fails if one test could count twice within a configuration, in any of its classes.
func (c configurationKeys) refuseOverlap(all []Expectation, places []value) {
	patterns := Unit{Expected: all}.Patterns()
	i, j, found := firstOverlap(patterns, func(i, j int) bool {
		return all[i].Control != "" && all[j].Control != "" && all[i].Variant == all[j].Variant
	})
	if !found {
		return
	}
	both := fmt.Sprintf("could match the same test in %s: %q and %q", c.id(), patterns[i].Text, patterns[j].Text)
	if places[i].key == places[j].key && all[i].Behaviour == all[j].Behaviour {
		c.TestName.fail("variants %s and %s %s; make name tell them apart", all[i].Variant, all[j].Variant, both)
	}
	places[j].fail("%s (line %d) and %s %s; give each a test that the other cannot match",
		all[i].subject(), places[i].key.Line, all[j].subject(), both)
}

func (e Expectation) subject() string {
	if e.Control != "" {
		return "control " + e.Control
	}
	return "behaviour " + e.Behaviour
}
