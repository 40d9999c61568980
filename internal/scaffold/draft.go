package scaffold

import (
	"cmp"
	"fmt"
	"path"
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
	ID, Stack        string
	Rest             bool
	Sources, Omitted []string
	Split            [][]string // the patterns of each part of its rest
	Batch            bool
	brokers          []*broker.Broker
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
		if s.watched() {
			keepFoldersWhole(project.Places, all)
		}
		left := lists.Kept(project.Places, func(p *survey.Place) bool { return !placed[p] })
		var own []*suite
		for _, place := range left {
			// Within a folder, names tell the tests apart, so a suite that needs the same can take these too.
			at := slices.IndexFunc(all, func(su *suite) bool {
				return su.Project == project && brokerNames(su.needs()) == brokerNames(place.Brokers) && su.places[0].Group == place.Group && isWithin(su.folder(), place.Path())
			})
			if at < 0 {
				if at = slices.IndexFunc(own, func(su *suite) bool { return brokerNames(su.needs()) == brokerNames(place.Brokers) }); at < 0 {
					at, own = len(own), append(own, &suite{Project: project})
				}
				own[at].places = append(own[at].places, place)
			} else {
				all[at].places = append(all[at].places, place)
			}
		}
		all = append(all, own...)
	}
	return s.withoutIdle(all, tests)
}

// folder gives the innermost one that holds all the suite's places.
func (s *suite) folder() string {
	dir := path.Dir(s.places[0].Path())
	for slices.ContainsFunc(s.places, func(p *survey.Place) bool { return !isWithin(dir, p.Path()) }) {
		dir = path.Dir(dir)
	}
	return dir
}

// keepFoldersWhole gives a row's broker to the files beside its own that need none, if their folder is named for that broker. Then
// `packages` can name the folder, and so takes its new files too.
func keepFoldersWhole(places []*survey.Place, rows []*suite) {
	for _, su := range rows {
		needs := su.needs()
		if len(needs) != 1 || !slices.Contains(broker.NamedIn(path.Base(su.folder())), needs[0]) {
			continue
		}
		for _, place := range places {
			if len(place.Brokers) == 0 && place.Group == su.places[0].Group && isWithin(su.folder(), place.Path()) {
				place.Brokers = needs
			}
		}
	}
}

// withoutIdle hands to another suite the places of one that needs no broker and in which no test ran, since it could never pass.
func (s *scaffolding) withoutIdle(all []*suite, tests []test) []*suite {
	live := map[*survey.Place]bool{}
	for _, t := range lists.Kept(tests, func(t test) bool { return t.source != nil && t.Status != runners.Skipped }) {
		live[t.source.Place] = true
	}
	isLive := func(su *suite) bool {
		return slices.ContainsFunc(su.places, func(p *survey.Place) bool { return live[p] })
	}
	hasSkips := func(su *suite) bool {
		return slices.ContainsFunc(tests, func(t test) bool { return t.source != nil && !t.Parent && slices.Contains(su.places, t.source.Place) })
	}
	return lists.Kept(all, func(su *suite) bool {
		if !s.Discover || len(s.problems) > 0 || isLive(su) || len(su.needs()) > 0 && hasSkips(su) {
			return true
		}
		for _, other := range slices.Backward(all) {
			if other.Project == su.Project && isLive(other) {
				for _, place := range su.places {
					place.Brokers = nil
				}
				other.places = append(other.places, su.places...)
				return false
			}
		}
		return true
	})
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
			switch own := broker.Called(t.Broker); {
			case s.watched():
				if len(su.transports) > 1 && len(t.Tests) > 0 {
					t.brokers = s.talkedTo(lists.Mapped(t.Tests, func(i int) test { return tests[i] }))
				}
			case len(su.transports) > 1 && t.Broker != "", len(t.brokers) == 0 && s.service(own) != nil && !su.Exclusive():
				t.brokers = lists.Kept(broker.All, func(b *broker.Broker) bool { return b == own })
			}
		}
		d.Transports = append(d.Transports, su.transports...)
	}
	if err := s.finish(&d); err != nil {
		return d, err
	}
	loaded, err := s.load(d)
	if err != nil {
		return d, err
	}
	rests := map[string]*plan.Rest{}
	for _, unit := range loaded.Units {
		rests[unit.Transport.Name] = cmp.Or(unit.Rest, rests[unit.Transport.Name])
	}
	for _, su := range lists.Kept(suites, func(su *suite) bool { return len(su.transports) > 1 }) {
		if spare := s.shareRest(su, rests, tests); spare != nil {
			d.Transports = slices.DeleteFunc(d.Transports, func(t *transport) bool { return t == spare })
		}
	}
	if err := s.finish(&d); err != nil {
		return d, err
	}
	d.leaveOut()
	return d, nil
}

// shareRest deals out the tests that a suite's behaviours leave. It gives the suite's last transport, which is there only
// for those, if the first can take its part.
func (s *scaffolding) shareRest(su *suite, rests map[string]*plan.Rest, tests []test) (needless *transport) {
	first, spare := su.transports[0], su.transports[len(su.transports)-1]
	restOf := func(of *transport) []test {
		return lists.Kept(tests, func(t test) bool {
			return t.source != nil && slices.Contains(su.places, t.source.Place) && rests[of.ID].Takes(t.Name)
		})
	}
	for _, t := range su.transports {
		t.Rest = t == spare || len(rests[t.ID].Within) > 0 // any other would run the spare one's tests again
		if t.Rest && s.watched() && len(s.problems) == 0 {
			if t == spare {
				t.brokers = nil
			}
			t.brokers = lists.Added(t.brokers, s.talkedTo(restOf(t))...)
		}
	}
	switch {
	case s.ran() && !slices.ContainsFunc(restOf(spare), func(t test) bool { return t.Status != runners.Skipped }):
	case !s.watched() && first.Stack == spare.Stack:
		// Without these brokers, the stack would shrink once the spare one is gone.
		first.brokers = lists.Added(slices.Clone(first.brokers), spare.brokers...)
	case brokerNames(first.brokers) != brokerNames(spare.brokers):
		return nil
	}
	first.Rest = true
	return spare
}

// leaveOut names, once for each project, the tests that its tool would run and that were not asked for.
func (d draft) leaveOut() {
	for _, own := range lists.Grouped(d.Transports, func(t *transport) *survey.Project { return t.Project }) {
		if at := slices.IndexFunc(own, func(t *transport) bool { return t.Rest }); at >= 0 && len(own[at].Packages()) > 0 {
			own[at].Omitted = own[at].LeftPackages()
		}
	}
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

// finish names the transports, and gives them their stacks.
func (s *scaffolding) finish(d *draft) error {
	for i, id := range transportIDs(d.Transports) {
		d.Transports[i].ID = id
	}
	return s.layStacks(d)
}

// transportIDs names each transport for its broker, or where that does not set it apart, for its folder.
func transportIDs(all []*transport) []string {
	byBroker := func(t *transport) string {
		if len(t.Tests) == 0 && len(t.transports) > 1 {
			return ""
		}
		return strings.ToLower(cmp.Or(t.Label, brokerNames(t.brokers)))
	}
	folders := infer.Differences(lists.Mapped(all, func(t *transport) string {
		if group := t.places[0].Group; t.ByFile() {
			return strings.TrimSuffix(group, path.Ext(group))
		}
		return t.places[0].Group
	}))
	ids := make([]string, len(all))
	for i, t := range all {
		rivals := lists.Count(all, func(other *transport) bool {
			return byBroker(other) == byBroker(t) && (len(other.Tests) > 0 || len(t.Tests) == 0)
		})
		switch ids[i] = byBroker(t); {
		case rivals > 1 && folders[i] != "" && len(t.transports) == 1 && t.places[0].Group == t.places[len(t.places)-1].Group:
			if ids[i] = strings.ToLower(folders[i]); len(t.Tests) > 0 && len(t.brokers) > 0 && len(broker.NamedIn(ids[i])) == 0 {
				ids[i] = byBroker(t) + "-" + ids[i]
			}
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
