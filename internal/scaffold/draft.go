package scaffold

import (
	"cmp"
	"context"
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

// draft is a config to write.
type draft struct {
	Stacks     []stack
	Transports []suite
}

// draft picks a stack and a suite for each broker. Stacks that were asked for win over those found.
func (r *repository) draft(ctx context.Context, asked []stack) draft {
	d := draft{Stacks: firstOfEach(slices.Concat(asked, r.composeStacks(ctx)), func(s stack) *broker { return s.broker })}
	for _, s := range d.Stacks {
		if !s.published {
			r.notef("Service %s in %s does not publish port %d, and the tests run on the host: add it to its ports.", s.Service, s.Compose[0], s.Port)
		}
	}
	d.Transports = likeliest(r.suites())
	if len(d.Transports) == 0 {
		r.notef("Found no tests for go, dotnet, gradle, maven, nextest or pytest: set the transport's runner or its command.")
		d.Transports = []suite{{Runner: "command", Dir: ".", Command: []string{"./run-tests.sh", "{{results}}"}, Pattern: "*.{{test}}"}}
	}
	for i := range d.Transports {
		t := &d.Transports[i]
		if t.broker == nil && len(d.Stacks) > 0 {
			// A database beside a broker is more likely its store than the thing under test.
			t.broker = slices.MinFunc(d.Stacks, func(a, b stack) int {
				return cmp.Compare(slices.Index(brokers, a.broker), slices.Index(brokers, b.broker))
			}).broker
			if len(asked) > 0 {
				t.broker = asked[0].broker
			}
		}
		t.Name = "main"
		if t.broker != nil {
			t.Name = t.broker.name
		}
		if t.origin != "" {
			r.notef("Transport %s runs with %s, guessed from %s.", t.Name, t.Runner, t.origin)
		}
		switch {
		case slices.ContainsFunc(d.Stacks, func(s stack) bool { return s.broker == t.broker }):
			t.Stack = t.Name
		case slices.Contains(Recipes(), t.Name):
			r.notef("Found no compose file for %s: `confrun init --recipe %s` adds one.", t.Name, t.Name)
		}
	}
	return d
}

// likeliest gives the best suite for each broker that has one, or else the best of all. Classes name
// tests in one language's style, so it keeps to the runner of the best.
func likeliest(all []suite) []suite {
	if len(all) == 0 {
		return nil
	}
	// Among equals, a longer name is more likely a special case.
	slices.SortStableFunc(all, func(a, b suite) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(len(a.Pattern), len(b.Pattern)))
	})
	named := slices.DeleteFunc(slices.Clone(all), func(s suite) bool { return s.broker == nil })
	if len(named) == 0 {
		return all[:1]
	}
	runner := named[0].Runner
	named = firstOfEach(slices.DeleteFunc(named, func(s suite) bool { return s.Runner != runner }), func(s suite) *broker { return s.broker })
	slices.SortFunc(named, func(a, b suite) int { return cmp.Compare(a.broker.name, b.broker.name) })
	return named
}

func firstOfEach[T any](all []T, brokerOf func(T) *broker) []T {
	seen := map[*broker]bool{}
	return slices.DeleteFunc(all, func(item T) bool {
		repeated := seen[brokerOf(item)]
		seen[brokerOf(item)] = true
		return repeated
	})
}

// Test spells a test's name as the transports' language would.
func (d draft) Test(name string) string {
	switch d.Transports[0].Runner {
	case "gradle", "maven":
		return strings.ToLower(name[:1]) + name[1:]
	case "nextest", "pytest":
		return snake(name)
	}
	return name
}

//go:embed config.tmpl
var configTemplate string

// render fills one part of config.tmpl in.
func render(part string, data any) string {
	var text strings.Builder
	parts := template.Must(template.New("config").Delims("<<", ">>").Funcs(template.FuncMap{"value": value, "list": list}).Parse(configTemplate))
	if err := parts.ExecuteTemplate(&text, part, data); err != nil {
		panic(err) // the template and its data are both ours
	}
	return text.String()
}

var plainValue = regexp.MustCompile(`^-?[\w./][\w./-]*$`)

// value writes text as a YAML scalar.
func value(text string) string {
	switch quoted := strconv.Quote(text); {
	case plainValue.MatchString(text) && !strings.EqualFold(text, "null"):
		return text
	case strings.Contains(text, `"`) && strconv.CanBackquote(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	default:
		return quoted
	}
}

func list(texts []string) string {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = value(text)
	}
	return "[" + strings.Join(values, ", ") + "]"
}
