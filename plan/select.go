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
	criteria := []criterion{
		{"transport", selection.Transports, func(u *Unit) []string { return []string{u.Transport.Name} }},
		{"configuration", selection.Configurations, func(u *Unit) []string { return []string{u.Configuration.Name} }},
		{"class", selection.Classes, func(u *Unit) []string { return []string{u.Class.Name} }},
		{"behaviour", selection.Behaviours, (*Unit).BehaviourIDs},
		{"unit", selection.Units, func(u *Unit) []string { return []string{u.ID} }},
	}
	units := slices.Clone(p.Units)
	var narrowedBy []string
	for _, c := range criteria {
		if len(c.asked) == 0 {
			continue
		}
		if name, valid, missing := c.unmatched(units); missing {
			if _, _, unknown := (criterion{c.kind, []string{name}, c.of}).unmatched(p.Units); unknown {
				return nil, fmt.Errorf("unknown %s %q; %s", c.kind, name, suggest.Choices(name, valid))
			}
			return nil, fmt.Errorf("%s %q selects nothing together with %s; %s",
				c.kind, name, strings.Join(narrowedBy, " and "), suggest.Choices("", valid))
		}
		asked := folded(c.asked)
		units = slices.DeleteFunc(units, func(u Unit) bool {
			return !slices.ContainsFunc(c.of(&u), func(name string) bool { return asked[fold(name)] })
		})
		narrowedBy = append(narrowedBy, c.kind+" "+strings.Join(c.asked, ", "))
	}
	if len(units) == 0 {
		return nil, errors.New("the plan has no units; give a class a behaviour")
	}
	if asked := folded(selection.Behaviours); len(asked) > 0 {
		for i, u := range units {
			units[i] = u.Only(slices.DeleteFunc(u.BehaviourIDs(), func(id string) bool { return !asked[fold(id)] })...)
		}
	}
	return units, nil
}

type criterion struct {
	kind  string
	asked []string
	of    func(*Unit) []string
}

// unmatched finds a name that was asked for and that none of the units has, and lists those they have.
func (c criterion) unmatched(units []Unit) (name string, valid []string, missing bool) {
	present := map[string]bool{}
	for i := range units {
		for _, name := range c.of(&units[i]) {
			if key := fold(name); !present[key] {
				present[key] = true
				valid = append(valid, name)
			}
		}
	}
	for _, name := range c.asked {
		if !present[fold(name)] {
			return name, valid, true
		}
	}
	return "", nil, false
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func folded(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[fold(name)] = true
	}
	return set
}
