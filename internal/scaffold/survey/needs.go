package survey

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
)

var (
	mockWords = words.Of("unit unittest unittests mock mocks mocked")
	liveWords = words.Of("integration e2e")
)

// Services gives what starts each broker that the sources point to, and sets each place's Brokers to those. With all, it
// adds the other brokers that the project's compose files and CI start. The recipes that were asked for win over those.
func (r *Repository) Services(ctx context.Context, recipes []*broker.Broker, all bool) []*Service {
	w := wiring{Repository: r, composed: append(r.composeServices(ctx), r.containerServices(ctx)...), ports: map[int]*broker.Broker{}, read: map[string]clues{}}
	for _, s := range w.composed {
		for port := range s.published {
			if other, seen := w.ports[port]; seen && other != s.Broker {
				w.ports[port] = nil // it could be either's
			} else {
				w.ports[port] = s.Broker
			}
		}
	}
	places := r.Places()
	markMocked(places)
	w.readDeclared()
	used := w.assign(places, recipes)
	if all {
		used = lists.Added(used, w.started()...)
	}

	var services []*Service
	for _, b := range lists.Added(slices.Clone(recipes), used...) {
		if s := w.service(ctx, b, places, slices.Contains(recipes, b)); s != nil {
			services = append(services, s)
		}
	}
	return services
}

// wiring works out which brokers the tests use, and how they find them.
type wiring struct {
	*Repository
	composed []*Service
	ports    map[int]*broker.Broker
	read     map[string]clues
	given    []clues // one for each variable that the project's commands give the tests
}

func (w *wiring) readDeclared() {
	for _, p := range w.Projects {
		for _, c := range w.callsFor(p) {
			for _, name := range slices.Sorted(maps.Keys(c.Env)) {
				w.given = append(w.given, declaredClues(c.File, name, c.Env[name], w.ports))
			}
		}
	}
}

// started lists the brokers that the project starts for its tests, or gives them the address of.
func (w wiring) started() (brokers []*broker.Broker) {
	for _, s := range w.composed {
		if !s.inProse && slices.Contains(broker.All, s.Broker) {
			brokers = lists.Added(brokers, s.Broker)
		}
	}
	for _, c := range w.declared.CI {
		if name, isServer := strings.CutSuffix(path.Base(c.Words[0]), "-server"); isServer && broker.Called(name) != nil {
			brokers = lists.Added(brokers, broker.Called(name))
		}
	}
	return lists.Added(brokers, w.addressed()...)
}

// addressed lists the brokers whose address the project's commands give the tests.
func (w wiring) addressed() (brokers []*broker.Broker) {
	for _, c := range w.given {
		for _, v := range c.variables {
			if v.fallback.broker != nil {
				brokers = lists.Added(brokers, v.fallback.broker)
			}
		}
	}
	return brokers
}

func (w wiring) clues(file string) clues {
	c, known := w.read[file]
	if !known {
		c = cluesIn(file, w.Read(file), w.ports)
		w.read[file] = c
	}
	return c
}

// markMocked goes by a file's path. A run that is watched shows more.
func markMocked(places []*Place) {
	for _, place := range places {
		for _, s := range place.Sources {
			own := within(place.Project.Dir, s.file)
			s.Mocked = mockWords.In(own) && !liveWords.In(own)
		}
	}
}

// realFiles lists the place's files of tests that are not mocked.
func realFiles(place *Place) []string {
	var files []string
	for _, s := range place.Sources {
		if !s.Mocked && s.file != "" {
			files = append(files, s.file)
		}
	}
	return files
}

// reached lists the brokers whose addresses the files read or spell out, apart from files that start their own.
func (w wiring) reached(files []string, onlyVariables bool) []*broker.Broker {
	var found []*broker.Broker
	for _, file := range files {
		c := w.clues(file)
		var own []*broker.Broker
		for _, v := range c.variables {
			own = lists.Added(own, v.fallback.broker)
		}
		for _, a := range c.fixed {
			if !onlyVariables {
				own = lists.Added(own, a.broker)
			}
		}
		found = lists.Added(found, slices.DeleteFunc(own, func(b *broker.Broker) bool {
			return b == nil || slices.Contains(c.serves, b) && !slices.Contains(w.addressed(), b)
		})...)
	}
	return found
}

// assign gives the brokers that any place needs.
func (w wiring) assign(places []*Place, recipes []*broker.Broker) (used []*broker.Broker) {
	// A name or an import counts only for a broker that something else points to.
	likely := lists.Added(slices.Clone(recipes), w.addressed()...)
	for _, s := range w.composed {
		if !s.inProse {
			likely = lists.Added(likely, s.Broker)
		}
	}
	for _, place := range places {
		if !place.Mocked() {
			likely = lists.Added(likely, w.reached(slices.Concat(realFiles(place), place.support), false)...)
		}
	}
	selfServed := false
	for _, place := range places {
		if !place.Mocked() {
			selfServed = w.assignTo(place, likely) || selfServed
			used = lists.Added(used, place.Brokers...)
		}
	}
	known := slices.DeleteFunc(likely, func(b *broker.Broker) bool { return !slices.Contains(broker.All, b) })
	if len(used) > 0 || len(known) == 0 || selfServed && len(recipes) == 0 {
		return used
	}
	guess := slices.MinFunc(known, func(a, b *broker.Broker) int {
		return cmp.Compare(slices.Index(broker.All, a), slices.Index(broker.All, b))
	})
	if len(recipes) > 0 {
		guess = recipes[0]
	}
	for _, place := range places {
		if !place.Mocked() {
			place.Brokers = []*broker.Broker{guess}
		}
	}
	return []*broker.Broker{guess}
}

// assignTo sets what one place needs, and reports whether its tests start a broker themselves.
func (w wiring) assignTo(place *Place, likely []*broker.Broker) (selfServed bool) {
	files := realFiles(place)
	all := slices.Concat(files, place.support)
	named := broker.NamedIn(place.path)
	mentioned, hasPort := slices.Clone(named), false
	var imported, served []*broker.Broker
	for _, file := range all {
		c := w.clues(file)
		if len(named) == 0 {
			imported = lists.Added(imported, c.imports...)
			mentioned = lists.Added(mentioned, broker.NamedIn(within(place.Project.Dir, file))...)
		}
		served, hasPort = lists.Added(served, c.serves...), hasPort || len(c.fixed) > 0
		place.Exclusive = place.Exclusive || c.ownsPort
	}
	needs := w.reached(files, false)
	// Shared helpers may know every broker, of which a place that is named for one uses only that.
	if !slices.ContainsFunc(named, func(b *broker.Broker) bool { return slices.Contains(likely, b) }) {
		needs = lists.Added(needs, w.reached(place.support, false)...)
	}
	for _, b := range lists.Added(mentioned, imported...) {
		if slices.Contains(likely, b) || len(likely) == 0 && slices.Contains(imported, b) {
			needs = lists.Added(needs, b)
		}
	}
	asked := w.reached(all, true)
	place.Reads = w.reached(files, true)
	place.Brokers = slices.DeleteFunc(needs, func(b *broker.Broker) bool {
		composed := slices.ContainsFunc(w.composed, func(s *Service) bool { return s.Broker == b })
		return slices.Contains(served, b) && !slices.Contains(asked, b) && (!composed || !slices.Contains(w.reached(all, false), b))
	})
	place.Exclusive = place.Exclusive || hasPort && len(place.Brokers) == 0
	return len(served) > 0
}

// use is how the tests find one broker.
type use struct {
	variables []variable
	fixed     []address
	switches  map[string]string
}

func (w wiring) useOf(b *broker.Broker, places []*Place) use {
	u := use{switches: map[string]string{}}
	for _, c := range w.given {
		if slices.Contains(c.imports, b) {
			maps.Copy(u.switches, c.switches)
		}
		for _, v := range c.variables {
			if v.fallback.broker == b && !slices.ContainsFunc(u.variables, func(known variable) bool { return known.name == v.name }) {
				v.plain = v.plain || v.fallback.port == b.Port
				u.variables = append(u.variables, v)
			}
		}
	}
	for _, place := range places {
		if !slices.Contains(place.Brokers, b) {
			continue
		}
		for _, file := range slices.Concat(realFiles(place), place.support) {
			c := w.clues(file)
			for _, v := range c.variables {
				// A name such as BROKER_URL is that of the place's only broker.
				ours := v.fallback.broker == b || v.fallback.broker == nil && len(place.Brokers) == 1 && genericWords.In(v.name) && v.fallback.scheme != "http://"
				at := slices.IndexFunc(u.variables, func(known variable) bool { return known.name == v.name })
				switch {
				case ours && at < 0:
					u.variables = append(u.variables, v)
				case ours && u.variables[at].fallback.port == 0 && v.fallback.port != 0:
					u.variables[at] = v
				}
			}
			for _, a := range c.fixed {
				if a.broker == b {
					u.fixed = append(u.fixed, a)
				}
			}
		}
	}
	// Another listener's variable is set only where its own fallback shows which port it stands for.
	u.variables = slices.DeleteFunc(u.variables, func(v variable) bool { return !v.plain && v.fallback.port == 0 })
	return u
}
