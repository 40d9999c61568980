package scaffold

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/infer"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// draft is a config to write.
type draft struct {
	Budget     time.Duration
	Classes    []infer.Class
	Stacks     []stack
	Transports []*transport
}

// transport is one entry under `transports`. Without Tests it has only a rest unit.
type transport struct {
	infer.Transport
	*suite
	ID, Stack  string
	Rest, Auto bool
	brokers    []*broker.Broker
}

// suite is places that are built together. No place is in two, so that no test runs twice.
type suite struct {
	*survey.Project
	places     []*survey.Place
	transports []*transport
}

// Packages gives the value of that key.
func (s *suite) Packages() []string { return s.Project.Packages(s.places) }

// Exclusive gives the value of that key.
func (s *suite) Exclusive() bool {
	return slices.ContainsFunc(s.places, func(p *survey.Place) bool { return p.Exclusive })
}

func (s *suite) needs() (brokers []*broker.Broker) {
	for _, place := range s.places {
		brokers = lists.Added(brokers, place.Brokers...)
	}
	return brokers
}

// suites gives each of the matrix's transports the places of its tests, and sorts the other places by what they need.
func (s *scaffolding) suites(matrix infer.Matrix, tests []test) []*suite {
	var all []*suite
	for _, inferred := range matrix.Transports {
		places, _ := lists.Tally(inferred.Tests, func(i int) []*survey.Place { return []*survey.Place{tests[i].source.Place} })
		joined := &suite{Project: places[0].Project}
		all = slices.DeleteFunc(all, func(other *suite) bool {
			shares := slices.ContainsFunc(other.places, func(p *survey.Place) bool { return slices.Contains(places, p) })
			if shares {
				joined.places, joined.transports = append(joined.places, other.places...), append(joined.transports, other.transports...)
			}
			return shares
		})
		joined.places, joined.transports = lists.Added(joined.places, places...), append(joined.transports, &transport{Transport: inferred})
		all = append(all, joined)
	}
	placed := map[*survey.Place]bool{}
	for _, su := range all {
		for _, place := range su.places {
			placed[place] = true
		}
	}
	for _, project := range s.repo.Projects {
		left := lists.Kept(project.Places, func(p *survey.Place) bool { return !placed[p] })
		for _, places := range lists.Grouped(left, func(p *survey.Place) string { return brokerNames(p.Brokers) }) {
			// Within a group, names tell the tests apart, so a suite that needs the same can take these too.
			if at := slices.IndexFunc(all, func(su *suite) bool {
				return su.Project == project && brokerNames(su.needs()) == brokerNames(places[0].Brokers) &&
					!slices.ContainsFunc(places, func(p *survey.Place) bool { return p.Group != su.places[0].Group })
			}); at >= 0 {
				all[at].places = append(all[at].places, places...)
			} else {
				all = append(all, &suite{Project: project, places: places})
			}
		}
	}
	return all
}

// draft lays out a config in which each test runs in exactly one unit.
func (s *scaffolding) draft(matrix infer.Matrix, tests []test) (draft, error) {
	d := draft{Budget: budgetFor(tests), Classes: matrix.Classes}
	suites := s.suites(matrix, tests)
	for _, su := range suites {
		// Transports that share a suite get a broker each, and one more has them all, for the tests that are left.
		if len(su.transports) != 1 {
			su.transports = append(su.transports, new(transport))
		}
		for _, t := range su.transports {
			t.suite, t.Rest, t.brokers = su, true, su.needs()
			if own := broker.Called(t.Broker); len(su.transports) > 1 && t.Broker != "" || len(t.brokers) == 0 && s.service(own) != nil && !su.Exclusive() {
				t.brokers = lists.Kept(broker.All, func(b *broker.Broker) bool { return b == own })
			}
		}
		d.Transports = append(d.Transports, su.transports...)
	}
	s.finish(&d)
	loaded, err := s.load(d)
	if err != nil {
		return d, err
	}
	rests := map[string]*plan.Rest{}
	for _, unit := range loaded.Units {
		rests[unit.Transport.Name] = cmp.Or(unit.Rest, rests[unit.Transport.Name])
	}
	for _, su := range lists.Kept(suites, func(su *suite) bool { return len(su.transports) > 1 }) {
		first, spare := su.transports[0], su.transports[len(su.transports)-1]
		for _, t := range su.transports {
			t.Rest = t == spare || len(rests[t.ID].Within) > 0 // any other would run the spare one's tests again
		}
		isLeft := func(t test) bool {
			return t.source != nil && slices.Contains(su.places, t.source.Place) && rests[spare.ID].Takes(t.Name)
		}
		if first.Stack == spare.Stack || s.ran() && !slices.ContainsFunc(tests, isLeft) {
			first.Rest, d.Transports = true, slices.DeleteFunc(d.Transports, func(t *transport) bool { return t == spare })
		}
	}
	s.finish(&d)
	if loaded, err = s.load(d); err != nil {
		return d, err
	}
	for i, t := range loaded.Transports {
		d.Transports[i].Auto = runners.InputsOf(t).Find != nil
	}
	return d, nil
}

// budgetFor gives the usual budget, or more if one group's tests took long.
func budgetFor(tests []test) time.Duration {
	const usual = 20 * time.Minute
	budget, took := usual, map[string]time.Duration{}
	for _, t := range lists.Kept(tests, func(t test) bool { return t.source != nil }) {
		took[t.source.Place.Group] += t.Duration
	}
	for _, total := range took {
		budget = max(budget, infer.Budget(total, 0))
	}
	return budget
}

// finish names the transports, and lists the stacks that they use or that were asked for.
func (s *scaffolding) finish(d *draft) {
	d.Stacks = nil
	use := func(brokers ...*broker.Broker) string {
		st := s.stackFor(brokers)
		if st.Name != "" && !slices.ContainsFunc(d.Stacks, func(other stack) bool { return other.Name == st.Name }) {
			d.Stacks = append(d.Stacks, st)
		}
		return st.Name
	}
	for i, id := range transportIDs(d.Transports) {
		d.Transports[i].ID, d.Transports[i].Stack = id, use(d.Transports[i].brokers...)
	}
	for _, b := range s.recipes {
		use(b)
	}
}

// transportIDs names each transport for its broker, or where that does not set it apart, for its folder.
func transportIDs(all []*transport) []string {
	byBroker := func(t *transport) string {
		if len(t.Tests) == 0 && len(t.transports) > 1 {
			return ""
		}
		return strings.ToLower(cmp.Or(t.Label, brokerNames(t.brokers)))
	}
	folders := infer.Differences(lists.Mapped(all, func(t *transport) string { return t.places[0].Group }))
	ids := make([]string, len(all))
	for i, t := range all {
		rivals := lists.Count(all, func(other *transport) bool {
			return byBroker(other) == byBroker(t) && (len(other.Tests) > 0 || len(t.Tests) == 0)
		})
		switch ids[i] = byBroker(t); {
		case rivals > 1 && folders[i] != "" && len(t.transports) == 1 && t.places[0].Group == t.places[len(t.places)-1].Group:
			ids[i] = strings.ToLower(folders[i])
		case len(t.Tests) == 0 && i > 0 && (ids[i] == "" || slices.Contains(ids[:i], ids[i])):
			ids[i] = strings.TrimPrefix(ids[i]+"-other", "-")
		case ids[i] == "":
			ids[i] = "main"
		}
	}
	return infer.Distinct(ids)
}

func (t *transport) describe() string {
	parts := []string{fmt.Sprintf("runs %s with %s", cmp.Or(lists.Some(t.Packages()), "the tests"), t.Runner)}
	if t.Dir != "." {
		parts[0] += " in " + t.Dir
	}
	if t.Stack != "" {
		parts[0] += " on stack " + t.Stack
	}
	if len(t.Configurations) > 0 {
		parts = append(parts, "its configurations are "+strings.Join(lists.Mapped(t.Configurations, func(c infer.Configuration) string { return c.Name }), ", "))
	}
	if len(t.Variants) > 0 {
		parts = append(parts, "its variants are "+strings.Join(t.Variants, ", "))
	}
	if t.Exclusive() {
		parts = append(parts, "its tests seem to own a port, so its units take turns")
	}
	return strings.Join(parts, "; ")
}
