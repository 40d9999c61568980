package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/suggest"
)

// Selection narrows a plan. A unit must match one name of each list that is not empty. Case is ignored.
type Selection struct {
	Transports     []string
	Configurations []string
	Classes        []string
	Behaviours     []string
	Units          []string
}

// Select gives the selected units in the plan's order, each narrowed to the selected behaviours. A
// name that selects nothing is an error that lists the valid ones.
func (p *Plan) Select(selection Selection) ([]Unit, error) {
	criteria := []struct {
		kind    string
		asked   []string
		namesOf func(Unit) []string
	}{
		{"transport", selection.Transports, func(u Unit) []string { return []string{u.Transport.Name} }},
		{"configuration", selection.Configurations, func(u Unit) []string { return []string{u.Configuration.Name} }},
		{"class", selection.Classes, func(u Unit) []string { return []string{u.Class.Name} }},
		{"behaviour", selection.Behaviours, func(u Unit) []string {
			if u.Rest != nil {
				return nil
			}
			return u.BehaviourIDs()
		}},
		{"unit", selection.Units, func(u Unit) []string { return []string{u.ID} }},
	}
	units := slices.Clone(p.Units)
	var narrowedBy []string
	for _, c := range criteria {
		if len(c.asked) == 0 {
			continue
		}
		valid := distinct(slices.Concat(mapped(units, c.namesOf)...), fold)
		if at := slices.IndexFunc(c.asked, notAmong(valid)); at >= 0 {
			name := c.asked[at]
			if inPlan := slices.Concat(mapped(p.Units, c.namesOf)...); notAmong(inPlan)(name) {
				return nil, fmt.Errorf("unknown %s %q; %s", c.kind, name, suggest.Choices(name, valid))
			}
			return nil, fmt.Errorf("%s %q selects nothing together with %s; %s",
				c.kind, name, strings.Join(narrowedBy, " and "), suggest.Choices("", valid))
		}
		unwanted := notAmong(c.asked)
		units = slices.DeleteFunc(units, func(u Unit) bool { return len(slices.DeleteFunc(c.namesOf(u), unwanted)) == 0 })
		narrowedBy = append(narrowedBy, c.kind+" "+strings.Join(c.asked, ", "))
	}
	if len(units) == 0 {
		return nil, errors.New("the plan has no units; give a class a behaviour")
	}
	if unwanted := notAmong(selection.Behaviours); len(selection.Behaviours) > 0 {
		units = mapped(units, func(u Unit) Unit { return u.Only(slices.DeleteFunc(u.BehaviourIDs(), unwanted)...) })
	}
	return units, nil
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// notAmong gives a test of whether a name is missing from names, ignoring case.
func notAmong(names []string) func(string) bool {
	present := map[string]bool{}
	for _, name := range names {
		present[fold(name)] = true
	}
	return func(name string) bool { return !present[fold(name)] }
}
