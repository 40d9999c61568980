package plan

import (
	"fmt"
	"strings"
	"testing"
)

func TestSelect(t *testing.T) {
	p := mustLoad(t, read(t, everyKey))
	for _, c := range []struct {
		Selection
		want string
	}{
		{Selection{Transports: []string{"OTHER", "net"}, Classes: []string{"Delay"}}, "net/default/delay[FR-2] other/default/delay[FR-2]"},
		{Selection{Configurations: []string{"hubs", "hubs"}}, "kafka/Hubs/requeue[FR-22 FR-16] kafka/Hubs/delay[FR-2]"},
		{Selection{Transports: []string{"net"}, Behaviours: []string{"fr-2", "fr-16"}}, "net/default/requeue[FR-16] net/default/delay[FR-2]"},
		{Selection{Units: []string{"KAFKA/hubs/requeue"}, Behaviours: []string{"FR-22"}}, "kafka/Hubs/requeue[FR-22]"},
		{Selection{Transports: []string{"net", "kafak"}}, `unknown transport "kafak"; did you mean "kafka"? The choices are kafka, net, other, plain`},
		{Selection{Classes: []string{""}}, `unknown class ""; the choices are requeue, delay, rest`},
		{Selection{Transports: []string{"net"}, Configurations: []string{"Hubs"}}, `configuration "Hubs" selects nothing together with transport net; the choices are default`},
		{Selection{Classes: []string{"delay"}, Behaviours: []string{"FR-2", "FR-22"}}, `behaviour "FR-22" selects nothing together with class delay; the choices are FR-2`},
	} {
		units, err := p.Select(c.Selection)
		var got []string
		for _, u := range units {
			got = append(got, fmt.Sprint(u.ID, u.BehaviourIDs()))
		}
		if err != nil {
			got = append(got, err.Error())
		}
		same(t, c.want, strings.Join(got, " "))
	}
	all, _ := p.Select(Selection{})
	same(t, mustLoad(t, read(t, everyKey)).Units, all)
}

func TestANarrowedUnitKeepsItsControls(t *testing.T) {
	units, err := mustLoad(t, read(t, everyKey)).Select(Selection{Configurations: []string{"Hubs"}, Behaviours: []string{"FR-22"}})
	if err != nil {
		t.Fatal(err)
	}
	same(t, []Pattern{
		{"TestHubs/sync/requeue/Requeue", "/"}, {"TestHubs/async/requeue/Requeue", "/"},
		{"TestHubs/sync/requeue/Connects", "/"}, {"TestHubs/async/requeue/Connects", "/"},
	}, units[0].Patterns())
}

func TestABudgetTooShortToFailIsAWarning(t *testing.T) {
	const config = `version: 1
timeout: %s
classes: {reject: {behaviours: {A: {test: A, bound: 30s, count: 2}, B: {test: B, bound: 15s}, C: {test: C}}}}
transports: {kafka: {runner: go, name: "T/{{configuration}}/{{variant}}/{{test}}", variants: [X, Y], configurations: {One: , Two: }}}
`
	p := mustLoad(t, fmt.Sprintf(config, "149s"))
	if got := p.Warnings(p.Units); len(got) != 1 || !strings.HasPrefix(got[0], "kafka/*/reject has a budget of 2m29s, but its behaviours need 2m30s") {
		t.Errorf("%q", got)
	}
	p = mustLoad(t, fmt.Sprintf(config, "150s"))
	same(t, []string{}, p.Warnings(p.Units))
}
