package scaffold

import (
	"fmt"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/runners"
)

func TestUnitsRunAtOnceOnlyWhereTheRunShowedThatTheyCan(t *testing.T) {
	for _, c := range []struct {
		broker   string
		freePort bool
		took     time.Duration // the run, of two tests of 10 s each
		want     string
	}{
		{"kafka", false, 11 * time.Second, "4 false"},
		{"redis", true, 21 * time.Second, "4 true"},
		{"redis", false, 21 * time.Second, "1 false"},
		{"kafka", true, 21 * time.Second, "1 false"},
	} {
		test := testSeen{Test: runners.Test{Duration: 10 * time.Second}, Talked: []string{c.broker}}
		s := scaffolding{seen: observation{Up: []string{c.broker}, Parts: []partSeen{{Took: c.took, Tests: []testSeen{test, test}}}}}
		st := stackOf(&survey.Service{Broker: broker.Named(c.broker), Isolate: c.freePort, Compose: []string{"a"}})
		s.pace(&st)
		same(t, c.want, fmt.Sprint(st.Parallel, st.Fresh))
	}
}
