package survey

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/compose/stacks"
	"github.com/confrun/confrun/internal/scaffold/broker"
)

// Service is a broker in a compose file, and how the tests are told of it.
type Service struct {
	Broker   *broker.Broker
	Compose  []string
	Name     string
	Port     int             // its own, on which the host reaches it
	Listener broker.Listener // the one to probe
	Start    []string        // itself and its peers
	Jobs     []string
	Among    bool // the files hold other services too
	Profiles []string
	Isolate  bool
	Env      map[string]string
	// Recipe is the text of its compose file, if that is yet to be written.
	Recipe string
	// From is the file that Recipe is made from, unless it is confrun's own.
	From string
	// Label is what to call its stack. Notes say where it comes from, and how the tests find it.
	Label string
	Notes []string
	// Ports are those that it and its peers publish. Fixed are the host's ports that they insist on.
	Ports []Target
	Fixed []int

	inProse     bool
	published   map[int]Target    // by the host's port, with its peers'
	reachable   bool              // the host can reach Port
	environment map[string]string // the container's
}

// Target is a service's own port.
type Target struct {
	Service string
	Port    int
}

// Clashes reports whether two services want one of the host's ports.
func (s *Service) Clashes(other *Service) bool {
	return !s.Isolate && !other.Isolate && slices.ContainsFunc(s.Fixed, func(port int) bool { return slices.Contains(other.Fixed, port) })
}

// Is reports whether both are one container, which speaks two protocols.
func (s *Service) Is(other *Service) bool {
	return s.Name == other.Name && s.Compose[0] == other.Compose[0]
}

func (s *Service) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// RecipePath is where a broker's recipe goes.
func RecipePath(b *broker.Broker) string { return "compose/" + b.Name + ".yaml" }

// service finds or makes the service of a broker, and wires it to the tests. It gives nil if there is none.
func (w wiring) service(ctx context.Context, b *broker.Broker, places []*Place, asked bool) *Service {
	u := w.useOf(b, places)
	found := slices.DeleteFunc(slices.Clone(w.composed), func(s *Service) bool { return s.Broker != b })
	for _, other := range w.composed { // one that speaks its protocol and has no tests of its own, as Artemis may, comes before a recipe
		hasPort := slices.Contains(other.Fixed, b.Port) // which a recipe could then not have
		if len(found) == 0 && !asked && b.KnownByPort() && other.Listener.Probe == b.Probe && (hasPort || !w.needed(other.Broker)) {
			standIn := *other
			standIn.Broker, standIn.Port, standIn.reachable = b, other.Listener.Port, true
			found = append(found, &standIn)
		}
	}
	taken := w.has[RecipePath(b)] || w.isLink(RecipePath(b))
	_, hasRecipe := stacks.Recipe(b.Name)
	var s *Service
	switch {
	case hasRecipe && !taken && (asked || len(found) == 0):
		s = w.fromRecipe(ctx, b, u, asked)
	case len(found) > 0:
		s = found[max(0, slices.IndexFunc(found, func(s *Service) bool {
			return asked && s.Compose[0] == RecipePath(b) || !asked && s.published[u.fixedPort(b)].Port != 0
		}))]
	case !w.needed(b):
		return nil
	default:
		w.Notef("The tests seem to use %s, but no compose file runs it and there is no recipe for it. Add a stack for it, or have it running.", b.Name)
		return nil
	}
	s.wire(u)
	s.explain(u)
	return s
}

// fixedPort gives the host port that the tests dial whatever their variables say, or 0. A port that few of
// them name is more likely one on which they expect nothing.
func (u use) fixedPort(b *broker.Broker) int {
	counts := map[int]int{}
	for _, a := range u.fixed {
		counts[a.port]++
	}
	hasPort := slices.ContainsFunc(u.variables, func(v variable) bool { return v.holds != hostOnly })
	switch {
	case counts[b.Port] > 0, len(u.variables) > 0 && !hasPort && len(counts) == 0:
		return b.Port
	case hasPort || len(counts) == 0:
		return 0
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
}

var (
	recipePort  = regexp.MustCompile(`"127\.0\.0\.1:(\d*):(\d+)"`)
	recipeLogin = regexp.MustCompile(`(?m)^(\s+\w+_(USER|PASS|PASSWORD)): confrun$`)
	plainLogin  = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
)

// fromRecipe fits a recipe to the port and the login that the tests insist on.
func (w wiring) fromRecipe(ctx context.Context, b *broker.Broker, u use, asked bool) *Service {
	recipe, _ := stacks.Recipe(b.Name)
	text, port := string(recipe), u.fixedPort(b)
	if len(u.variables) == 0 && (w.needed(b) || slices.Contains(w.started(), b) && !asked) {
		port = cmp.Or(port, b.Port) // the client's own default
	}
	if old := captured(recipePort, text); port != 0 {
		first := recipePort.FindString(text)
		text = strings.Replace(text, first, recipePort.ReplaceAllString(first, `"127.0.0.1:`+strconv.Itoa(port)+`:$2"`), 1)
		text = strings.ReplaceAll(text, "://127.0.0.1:"+old+",", "://127.0.0.1:"+strconv.Itoa(port)+",")
	}
	spelled := slices.Clone(u.fixed)
	for _, v := range u.variables {
		spelled = append(spelled, v.fallback)
	}
	login, database := b.Login, ""
	if at := slices.IndexFunc(spelled, func(a address) bool { return a.user() != nil }); at >= 0 {
		login = spelled[at].user()
		database, _, _ = strings.Cut(strings.TrimPrefix(spelled[at].after, "/"), "?")
	}
	if password, _ := login.Password(); (port != 0 || len(u.variables) > 0) && plainLogin.MatchString(login.Username()) {
		text = recipeLogin.ReplaceAllStringFunc(text, func(line string) string {
			key := strings.TrimSuffix(line, "confrun")
			switch {
			case strings.Contains(key, "POSTGRES_USER") && plainLogin.MatchString(database):
				return key + strconv.Quote(login.Username()) + "\n" + strings.Replace(strings.TrimLeft(key, "\n"), "USER", "DB", 1) + strconv.Quote(database)
			case strings.Contains(key, "_USER"):
				return key + strconv.Quote(login.Username())
			case strings.Contains(key, "POSTGRES") && password == "":
				return strings.Replace(key, "PASSWORD", "HOST_AUTH_METHOD", 1) + "trust"
			}
			return key + strconv.Quote(password)
		})
	}
	s := w.servicesIn(ctx, []string{RecipePath(b)}, func(string) string { return text })[0]
	s.Recipe, s.Isolate = text, port == 0
	return s
}

// needed reports whether a file of tests uses the broker.
func (w wiring) needed(b *broker.Broker) bool {
	return slices.ContainsFunc(w.Projects, func(p *Project) bool {
		return slices.ContainsFunc(p.Places, func(place *Place) bool { return slices.Contains(place.Brokers, b) && len(realFiles(place)) > 0 })
	})
}

// wire gives each variable the service's address, in the form that the tests expect.
func (s *Service) wire(u use) {
	s.Env = map[string]string{}
	maps.Copy(s.Env, u.switches)
	for name, dummy := range s.Broker.Dummies {
		s.Env[name] = strings.ReplaceAll(dummy, "ADDRESS", fmt.Sprintf("{{address %q %d}}", s.Name, s.Port))
	}
	variables := u.variables
	if len(variables) == 0 && len(u.fixed) == 0 && s.Broker.Variable != "" {
		variables = []variable{{name: s.Broker.Variable, holds: eitherForm, plain: true}}
	}
	usual := func(v variable) bool { return v.fallback.port == 0 || v.fallback.port == s.Broker.Port }
	for _, v := range variables {
		at, published := s.published[v.fallback.port]
		if !published {
			// A port of its own, beside a variable for the usual one, is another listener or server.
			if !usual(v) && !v.plain || !usual(v) && slices.ContainsFunc(variables, func(other variable) bool { return usual(other) && other.holds == v.holds }) {
				continue
			}
			at = Target{s.Name, s.Port}
		}
		placeholder := func(name string) string { return fmt.Sprintf("{{%s %q %d}}", name, at.Service, at.Port) }
		switch {
		case v.holds == hostOnly:
			s.Env[v.name] = placeholder("host")
		case v.holds == portOnly:
			s.Env[v.name] = placeholder("port")
		case v.fallback.scheme != "":
			s.Env[v.name] = v.fallback.scheme + v.fallback.login + placeholder("address") + v.fallback.after
		case v.holds == hostAndPort, v.holds == eitherForm && s.Broker.Bare, s.Broker.Probe == "kafka", s.Broker.Scheme == "":
			s.Env[v.name] = placeholder("address")
		default:
			s.Env[v.name] = s.Broker.URL(placeholder("address"), s.environment)
		}
	}
}

func (s *Service) explain(u use) {
	from := "service " + s.Name + " in " + s.Compose[0]
	if s.From != "" {
		from = "the container in " + s.From
	} else if s.Recipe != "" {
		from = "confrun's recipe"
	}
	var names []string
	for _, v := range u.variables {
		if s.Env[v.name] != "" {
			names = append(names, v.name)
		}
	}
	port := u.fixedPort(s.Broker)
	switch {
	case len(names) > 0:
		s.notef("Stack %s is %s. The tests read its address from %s (%s).", s.Label, from, strings.Join(names, " and "), u.variables[0].fallback.file)
	case len(u.fixed) > 0:
		s.notef("Stack %s is %s. The tests dial the fixed port %d (%s).", s.Label, from, port, u.fixed[0].file)
	case s.published[s.Broker.Port].Port != 0:
		s.notef("Stack %s is %s. Unsure how the tests find it: it is on the usual port %d, and they get its address in %s.", s.Label, from, s.Broker.Port, s.Broker.Variable)
	default:
		s.notef("Stack %s is %s. Unsure how the tests find it: they get its address in %s, so rename that to the variable that they read.", s.Label, from, s.Broker.Variable)
	}
	switch _, published := s.published[port]; {
	case !s.reachable:
		s.notef("Service %s in %s does not publish port %d, and the tests run on the host: add it to its ports.", s.Name, s.Compose[0], s.Port)
	case port != 0 && !published && len(s.published) > 0 && len(u.fixed) > 0:
		s.notef("Some tests dial port %d, which %s does not publish.", port, s.Compose[0])
	}
}
