package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/sys/suggest"
)

// classKeys adds to a Class the keys that only its units keep.
type classKeys struct {
	*Class
	ControlTests []value       `key:"controls,controls"` // Tests that must pass before the unit's results count.
	Budget       time.Duration `key:"timeout,duration"`  // The budget of its units. It wins over the transport's.
}

// mutantTarget is one item of a mutant's `on`, to be looked up once the transports are known.
type mutantTarget struct {
	at   value
	name *string
}

func readClasses(v value) []*Class {
	ids, classOf := names{}, map[string]string{}
	classes := mapped(v.named("class"), func(entry value) *Class {
		class := classKeys{Class: &Class{Name: entry.name}}
		s := entry.section(fmt.Sprintf("class %q", entry.name)).decode(&class)
		class.Controls = mapped(class.ControlTests, value.text)
		for _, behaviour := range s.get("behaviours").entries() {
			if other, taken := classOf[behaviour.name]; taken {
				behaviour.fail("behaviour %q is in two classes, %s (line %d) and %s; keep it in one",
					behaviour.name, other, ids[strings.ToLower(behaviour.name)].key.Line, class.Name)
			}
			classOf[behaviour.name] = class.Name
			ids.add("behaviour", behaviour.name, behaviour)
		}
		if len(class.Behaviours) == 0 {
			s.refuse("it has no behaviours, so it makes no units", without(s.present(), "behaviours")...)
		} else {
			v.r.classes = append(v.r.classes, class)
		}
		return class.Class
	})
	if len(ids) == 0 {
		v.fail("no class has a behaviour; add one, such as `delay: {behaviours: {FR-2: {test: RequeueWithDelay}}}`")
	}
	return classes
}

func readBehaviour(v value) *Behaviour {
	if v.node.Kind == yaml.ScalarNode && !isEmpty(v.node) {
		v.fail("behaviour %q must be a mapping; write `%s: {test: %s}`", v.name, v.name, v.node.Value)
	}
	behaviour := &Behaviour{ID: v.name}
	v.r.behaviours[fold(v.name)] = behaviour
	v.r.testKeys[behaviour] = v.section(fmt.Sprintf("behaviour %q", v.name)).decode(behaviour).get("test")
	return behaviour
}

func readTest(v value) string {
	if strings.Contains(v.line(), "{{") {
		v.fail("%s takes no placeholders; they belong in the transport's name", v.name)
	}
	return v.line()
}

// readTests reads a transport's own words for some behaviours' tests.
func readTests(v value) map[*Behaviour]value {
	tests := map[*Behaviour]value{}
	for _, entry := range v.named("behaviour") {
		behaviour := v.r.behaviours[fold(entry.name)]
		if behaviour == nil {
			ids := mapped(slices.Collect(maps.Values(v.r.behaviours)), func(b *Behaviour) string { return b.ID })
			entry.fail("unknown behaviour %q in tests; %s", entry.name, suggest.Choices(entry.name, slices.Sorted(slices.Values(ids))))
		}
		readTest(entry)
		tests[behaviour] = entry
	}
	return tests
}

// readControls checks a list of controls. They stay values, so that an overlap can name their lines.
func readControls(v value) []value {
	v.distinctItems(readTest)
	return v.items()
}

func readMutant(v value) (mutant Mutant) {
	if v.node.Kind != yaml.MappingNode {
		return Mutant{Patch: v.path()}
	}
	for i, item := range v.section("a mutant").decode(&mutant).get("on").items() {
		v.r.mutantTargets = append(v.r.mutantTargets, mutantTarget{item, &mutant.On[i]})
	}
	return mutant
}

// resolveMutants checks each `on`, and spells it as the transports do.
func (r *reader) resolveMutants() {
	valid := mapped(r.configurations, configurationKeys.id)
	spelling := map[string]string{}
	for _, id := range valid {
		spelling[rowKey(id)] = id
	}
	for _, target := range r.mutantTargets {
		id, known := spelling[rowKey(*target.name)]
		if !known && r.err == nil {
			target.at.fail("unknown transport/configuration %q; %s", *target.name, suggest.Choices(*target.name, valid))
		}
		*target.name = id
	}
}
