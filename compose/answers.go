package compose

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/internal/probe"
)

// answer is what a check learned when it passed, as the stack became ready.
type answer struct {
	took    time.Duration
	login   *probe.Login // the one that the broker took
	unasked error        // why the probe got no further; nil if it asked all that it wanted to
}

// answers holds an answer for each check that has passed, by its name.
type answers struct{ byName sync.Map }

func (a *answers) keep(name string, passed answer) { a.byName.Store(name, passed) }

func (a *answers) has(name string) bool {
	_, passed := a.of(name)
	return passed
}

func (a *answers) of(name string) (first answer, passed bool) {
	kept, passed := a.byName.Load(name)
	first, _ = kept.(answer)
	return first, passed
}

func (s *Stack) whyUnasked(name string) error {
	first, _ := s.answers.of(name)
	return first.unasked
}

func (s *Stack) tookAtStart(name string) time.Duration {
	first, _ := s.answers.of(name)
	return first.took
}

// targetOf gives the target with which a check has passed.
func (s *Stack) targetOf(check kind.Check) probe.Target {
	target := check.Target
	if first, passed := s.answers.of(check.Name); passed {
		target.Login, target.Started = first.login, true
	}
	return target
}

// timed keeps how long a command took as the stack became ready.
func (s *Stack) timed(name string, run func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		began := time.Now()
		err := run(ctx)
		if err == nil && !s.isReady.Load() {
			s.answers.keep(name, answer{took: time.Since(began)})
		}
		return err
	}
}

// followLife gives a function for Target.OnLife, by which a restart is seen however quick it was.
func (s *Stack) followLife(name string) func(string) {
	var mutex sync.Mutex
	var last string
	return func(life string) {
		mutex.Lock()
		defer mutex.Unlock()
		if last != "" && life != last && s.isReady.Load() {
			s.report(context.Background(), s.worn, fmt.Errorf("the broker crashed or was restarted, and is back: %s", name))
		}
		last = life
	}
}
