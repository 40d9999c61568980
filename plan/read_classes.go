package plan

import (
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/sys/suggest"
)

var (
	classKeys     = []string{"behaviours", "controls", "timeout", "restarts-broker"}
	behaviourKeys = []string{"test", "count", "bound", "mutants"}
	mutantKeys    = []string{"patch", "on"}
)

// control is a test that must pass before a unit's results count, with where it was named.
type control struct {
	test string
	at   *yaml.Node
}

// declaredClass is a class with what only its units keep.
type declaredClass struct {
	*Class
	budget   time.Duration // 0 unless it sets its own
	controls []control
}

// mutantTarget is one of a mutant's `on`, to be looked up once the transports are known.
type mutantTarget struct {
	at   field
	name *string
}

func (b *builder) readClasses(classes field) {
	ids := names{}
	classOf := map[string]string{}
	for _, entry := range classes.declarations("class") {
		s := entry.section(fmt.Sprintf("class %q", entry.name), classKeys)
		class := declaredClass{
			Class:    &Class{Name: entry.name, RestartsBroker: s.get("restarts-broker").flag()},
			budget:   s.get("timeout").duration(0),
			controls: readControls(s.get("controls")),
		}
		class.Controls = controlTests(class.controls)
		for _, declared := range s.get("behaviours").entries() {
			if other, taken := classOf[declared.name]; taken {
				declared.fail("behaviour %q is in two classes, %s (line %d) and %s; keep it in one",
					declared.name, other, ids[strings.ToLower(declared.name)].key.Line, class.Name)
			}
			classOf[declared.name] = class.Name
			ids.add("behaviour", declared.name, declared)
			class.Behaviours = append(class.Behaviours, b.readBehaviour(declared))
		}
		b.plan.Classes = append(b.plan.Classes, class.Class)
		if len(class.Behaviours) == 0 {
			s.refuse("it has no behaviours, so it makes no units", "controls", "timeout", "restarts-broker")
			continue
		}
		b.classes = append(b.classes, class)
	}
	if len(ids) == 0 {
		classes.fail("no class has a behaviour; add one, such as `delay: {behaviours: {FR-2: {test: RequeueWithDelay}}}`")
	}
}

func (b *builder) readBehaviour(f field) *Behaviour {
	if f.node.Kind == yaml.ScalarNode && !isEmpty(f.node) {
		f.fail("behaviour %q must be a mapping; write `%s: {test: %s}`", f.name, f.name, f.node.Value)
	}
	s := f.section(fmt.Sprintf("behaviour %q", f.name), behaviourKeys)
	behaviour := &Behaviour{
		ID:    f.name,
		Test:  testName(s.need("test", "RequeueWithDelay")),
		Count: s.get("count").number(1, maxCount),
		Bound: s.get("bound").duration(0),
	}
	b.testPlaces[behaviour] = s.get("test").key
	for _, item := range s.get("mutants").items() {
		behaviour.Mutants = append(behaviour.Mutants, b.readMutant(item))
	}
	return behaviour
}

func testName(f field) string {
	test := f.line()
	if strings.Contains(test, "{{") {
		f.fail("%s takes no placeholders; they belong in the transport's name", f.name)
	}
	return test
}

func (b *builder) readMutant(f field) Mutant {
	if f.node.Kind != yaml.MappingNode {
		return Mutant{Patch: f.path("")}
	}
	s := f.section("a mutant", mutantKeys)
	mutant := Mutant{Patch: s.need("patch", "mutants/no-delay.patch").path(""), On: s.get("on").list(field.line)}
	for i, item := range s.get("on").items() {
		b.targets = append(b.targets, mutantTarget{item, &mutant.On[i]})
	}
	return mutant
}

// resolveMutants checks each `on`, and spells it as the transports do.
func (b *builder) resolveMutants() {
	var valid []string
	spelling := map[string]string{}
	for _, transport := range b.plan.Transports {
		for _, configuration := range transport.Configurations {
			name := transport.Name + "/" + configuration.Name
			valid = append(valid, name)
			spelling[rowKey(name)] = name
		}
	}
	for _, target := range b.targets {
		name, known := spelling[rowKey(*target.name)]
		if !known && b.err == nil {
			target.at.fail("unknown transport/configuration %q; %s", *target.name, suggest.Choices(*target.name, valid))
		}
		*target.name = name
	}
}

func readControls(f field) []control {
	var controls []control
	f.list(func(item field) string {
		controls = append(controls, control{testName(item), item.key})
		return controls[len(controls)-1].test
	})
	return controls
}

// joinControls lists the controls of both, each once.
func joinControls(first, second []control) []control {
	var all []control
	seen := map[string]bool{}
	for _, controls := range [...][]control{first, second} {
		for _, c := range controls {
			if !seen[c.test] {
				seen[c.test] = true
				all = append(all, c)
			}
		}
	}
	return all
}

func controlTests(controls []control) []string {
	var tests []string
	for _, c := range controls {
		tests = append(tests, c.test)
	}
	return tests
}
