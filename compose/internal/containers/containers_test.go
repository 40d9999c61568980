package containers

import (
	"testing"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/model"
	"github.com/confrun/confrun/compose/internal/port"
)

func TestTheLatestRunsLogBeginsBeforeTheEnginesStartTime(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	for name, test := range map[string]struct {
		state  engine.State
		byStep bool
		want   time.Time
	}{
		"the first run":              {engine.State{Started: at(10)}, true, time.Time{}},
		"a later run":                {engine.State{Finished: at(6), Started: at(10)}, true, at(8)},
		"the only run, ended":        {engine.State{Started: at(10), Finished: at(12)}, false, time.Time{}},
		"a run by its policy, ended": {engine.State{Started: at(10), Finished: at(12), Restarts: 1}, false, at(10)},
		"a run by a step, ended":     {engine.State{Started: at(10), Finished: at(12)}, true, at(10)},
	} {
		if got := beforeLatestRun(test.state, test.byStep); !got.Equal(test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestWhatClashesWithAStack(t *testing.T) {
	needs := model.Needs{Ports: []port.Port{port.TCP("127.0.0.1", 6379)}, Names: []string{"container name redis", "volume data"}}
	publishing := func(p port.Port) engine.Resource {
		return engine.Resource{Kind: engine.Containers, Ports: []engine.Published{{Port: p}}}
	}
	for _, test := range []struct {
		other engine.Resource
		want  string
	}{
		{publishing(port.TCP("0.0.0.0", 6379)), "port 6379"},
		{publishing(port.TCP("127.0.0.2", 6379)), ""},
		{publishing(port.Port{Protocol: "udp", Number: 6379}), ""},
		{engine.Resource{Kind: engine.Containers, Name: "redis"}, "the container name redis"},
		{engine.Resource{Kind: engine.Volumes, Name: "data"}, "the name data"},
		{engine.Resource{Kind: engine.Networks, Name: "data"}, ""},
	} {
		if got, _ := new(Project).clashWith(test.other, needs); got != test.want {
			t.Errorf("%+v: got %q, want %q", test.other, got, test.want)
		}
	}
}
