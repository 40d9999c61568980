package plan

import (
	"fmt"
	"strings"
	"testing"
)

const twoBehaviours = "version: 1\nclasses: {requeue: {behaviours: {A: {test: Ack}, B: {test: Nack}}}}\n"

// restUnits describes each rest unit as "id: +within -taken@packages".
func restUnits(p *Plan) (units []string) {
	for _, u := range p.Units {
		if u.Rest == nil {
			continue
		}
		words := []string{u.ID + ":"}
		for _, within := range u.Rest.Within {
			words = append(words, "+"+within.Text)
		}
		for _, taken := range u.Rest.Taken {
			words = append(words, strings.TrimSuffix(fmt.Sprintf("-%s@%s", taken.Pattern.Text, strings.Join(taken.Packages, ",")), "@"))
		}
		units = append(units, strings.Join(words, " "))
	}
	return units
}

func TestRestUnitsShareOutWhatNoBehaviourTakes(t *testing.T) {
	for name, c := range map[string]struct {
		transports string
		want       []string
	}{
		"alone, with a control": {
			`{k: {runner: go, rest: true, controls: [Up], name: "TestK/{{test}}"}}`,
			[]string{"k/-/rest: -TestK/Ack -TestK/Nack -TestK/Up"},
		},
		"one suite, with a parent for each": {
			`{k: {runner: go, rest: true, name: "TestAll/K/{{test}}"}, r: {runner: go, rest: true, name: "TestAll/R/{{test}}"}}`,
			[]string{"k/-/rest: -TestAll/R -TestAll/K/Ack -TestAll/K/Nack", "r/-/rest: +TestAll/R -TestAll/R/Ack -TestAll/R/Nack"},
		},
		"the other has no rest unit, so its parent stays": {
			`{k: {runner: go, name: "TestK/{{test}}"}, r: {runner: go, rest: true, name: "TestR/{{test}}"}}`,
			[]string{"r/-/rest: -TestK/Ack -TestK/Nack -TestR/Ack -TestR/Nack"},
		},
		"a transport without a name takes the remainder": {
			`{k: {runner: go, rest: true, name: "TestK/{{test}}"}, plain: {runner: go, rest: true}}`,
			[]string{"k/-/rest: +TestK -TestK/Ack -TestK/Nack", "plain/-/rest: -TestK"},
		},
		"the same tests under two environments": {
			`{k: {runner: go, rest: true, env: {B: k}, name: "Test{{test}}"}, r: {runner: go, rest: true, env: {B: r}, name: "Test{{test}}"}}`,
			[]string{"k/-/rest: -TestAck -TestNack", "r/-/rest: -TestAck -TestNack"},
		},
		"a Go name is taken only in the other's packages": {
			`{k: {runner: go, packages: [./k], name: "Test{{test}}"}, plain: {runner: go, rest: true}}`,
			[]string{"plain/-/rest: -TestAck@./k -TestNack@./k"},
		},
		"two modules may have a class of one name": {
			`{k: {runner: maven, packages: [k], name: "k.T.{{test}}"}, apart: {runner: maven, packages: [r], rest: true}, all: {runner: maven, rest: true}}`,
			[]string{"apart/-/rest:", "all/-/rest:"},
		},
		"the other runs all of its packages": {
			`{k: {runner: dotnet, packages: [k, r], name: "*.{{test}}"}, plain: {runner: dotnet, packages: [r], rest: true}}`,
			[]string{"plain/-/rest: -*.Ack -*.Nack"},
		},
		"the other's default packages need not hold its own": {
			`{k: {runner: gradle, name: "T.{{test}}"}, plain: {runner: gradle, packages: [":it"], rest: true}}`,
			[]string{"plain/-/rest:"},
		},
		"a pytest name is taken where it holds the other's package": {
			`{k: {runner: pytest, packages: [t/k.py], name: "t.k.{{test}}"}, r: {runner: pytest, packages: [r], name: "t.r.{{test}}"}, plain: {runner: pytest, rest: true}}`,
			[]string{"plain/-/rest: -t.k.Ack -t.k.Nack"},
		},
		"a test that ran with another env, stack or args is still to run": {
			`{e: {runner: go, env: {B: e}, name: "T/{{test}}", tests: {A: E1}}, s: {runner: go, stack: s, name: "T/{{test}}", controls: [Up]}, ` +
				`a: {runner: go, args: [-race], name: "T/{{test}}", tests: {A: A1}}, same: {runner: go, name: "T/{{test}}", tests: {A: Same}}, ` +
				`r: {runner: go, rest: true, name: "T/{{test}}"}}` + "\nstacks: {s: {}}",
			[]string{"r/-/rest: -T/Same -T/Nack -T/Ack"},
		},
		"a word of its own gives a transport no parent of its own": {
			`{k: {runner: go, rest: true, env: {B: k}, name: "T/{{test}}", tests: {B: Own/Nack}}, r: {runner: go, rest: true, name: "T/{{test}}"}}`,
			[]string{"k/-/rest: -T/Ack -T/Own/Nack", "r/-/rest: -T/Ack -T/Nack"},
		},
		"another name on another stack is another suite": {
			`{k: {runner: go, env: {B: k}, name: "TestK{{test}}"}, r: {runner: go, rest: true, name: "TestR{{test}}"}}`,
			[]string{"r/-/rest: -TestKAck -TestKNack -TestRAck -TestRNack"},
		},
		"a transport with words of its own for every test is another suite": {
			`{k: {runner: go, env: {B: k}, name: "Test{{test}}", tests: {A: KAck, B: KNack}}, r: {runner: go, rest: true, name: "Test{{test}}"}}`,
			[]string{"r/-/rest: -TestKAck -TestKNack -TestAck -TestNack"},
		},
		"another folder has other tests": {
			`{k: {runner: go, dir: k, name: "Test{{test}}"}, plain: {runner: go, rest: true}}`,
			[]string{"plain/-/rest:"},
		},
	} {
		t.Run(name, func(t *testing.T) { same(t, c.want, restUnits(mustLoad(t, twoBehaviours+"transports: "+c.transports))) })
	}
}

func TestRestUnitFollowsItsTransportAndIsSelectedByClass(t *testing.T) {
	p := mustLoad(t, twoBehaviours+`stacks: {s: {}}
transports:
  k: {runner: go, rest: true, name: "TestK/{{test}}", configurations: {One: {stack: s, env: {N: 1}}}}
  r: {runner: go, name: "TestR/{{test}}"}`)
	id := func(u Unit) string { return u.ID }
	same(t, []string{"k/One/requeue", "k/-/rest", "r/default/requeue"}, mapped(p.Units, id))
	same(t, []any{"s", "1"}, []any{p.Units[1].Stack.Name, p.Units[1].Configuration.Env["N"]})
	selected, _ := p.Select(Selection{Classes: []string{"REST"}})
	same(t, []string{"k/-/rest"}, mapped(selected, id))
	if _, err := p.Select(Selection{Behaviours: []string{"rest"}}); err == nil {
		t.Error("rest is selected as if it were a behaviour")
	}
	same(t, []string{"all/-/rest"}, mapped(mustLoad(t, "version: 1\ntransports: {all: {runner: go, rest: true}}").Units, id))
}

func TestKeysThatRestAndTestsWouldIgnoreAreRefused(t *testing.T) {
	for config, want := range map[string]string{
		twoBehaviours + `transports: {k: {runner: go, rest: true}}`:                                                "classes would be ignored",
		twoBehaviours + `transports: {k: {runner: go, rest: true, variants: [A]}}`:                                 "variants would be ignored",
		twoBehaviours + `transports: {k: {runner: go, rest: true, name: "T/{{test}}", configurations: {"-": {}}}}`: "share its name",
		twoBehaviours + `transports: {k: {runner: go, name: "T/{{test}}", tests: {C: Other}}}`:                     `unknown behaviour "C"`,
		twoBehaviours + `transports: {k: {runner: go, name: "T/{{test}}", tests: {B: Ack}}}`:                       "could match the same test",
		twoBehaviours + `transports: {k: {runner: go, name: "T/{{test}}", tests: {B: "{{test}}"}}}`:                "takes no placeholders",
		"version: 1\n" + `transports: {k: {runner: go, rest: true, name: "T/{{test}}"}}`:                           "has no classes",
	} {
		if err := loadFault(t, config); !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", config, err, want)
		}
	}
}

func TestGoPackagesAreApartOnlyWhereThatIsCertain(t *testing.T) {
	for pair, want := range map[string]bool{
		"./a ./b": true, ". ./a": true, "./a/... ./ab": true, "./a/... ./b/...": true,
		"./a ./a/": false, "./... ./a": false, ". ./...": false, "./a/... ./a": false, "./a/b ./a/...": false,
		"./a example.com/m/a": false, "./a ../m/a": false, "./.../x ./a/x": false,
	} {
		if p := strings.Fields(pair); foldersApart(p[:1], p[1:]) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}
