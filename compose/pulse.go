package compose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/internal/probe"
)

const (
	// A question on an open connection costs next to nothing, and RabbitMQ tells of an alarm only while it stands.
	heldPause = 100 * time.Millisecond
	// Between these, a pause is a hundred times what its question takes.
	leastPause, mostPause = 500 * time.Millisecond, time.Second
	// commandPauses is how many times its own length a command waits before it runs again. A stack may have
	// many services beside its broker, so their healthchecks wait longer.
	commandPauses, sidecarPauses = 10, 30

	// An answer that takes this much longer than usual is a stall.
	stallTime, slowStallTime = time.Second, 2 * time.Second
	// downTime is how long a broker may be gone before its tests are stopped.
	downTime = 10 * time.Second
)

// pulse asks one check again and again while tests run.
type pulse struct {
	kind.Check
	stack *Stack
	line  *probe.Line // nil unless the check speaks the broker's protocol
	// mayLose says that the stack is lost if the broker stays away. A guess may be of a service that no test needs.
	mayLose bool
	usual   time.Duration // the quickest answer so far
}

// startPulses begins to ask each broker in the best way that there is.
func (s *Stack) startPulses(ctx context.Context, following *sync.WaitGroup) {
	for _, check := range s.checks {
		if s.isWorthRepeating(check) {
			following.Go(func() { s.newPulse(check, check.Quick).run(ctx) })
		}
	}
	for _, g := range s.guesses {
		following.Go(func() {
			for !g.hasPassed() {
				if _, wrong, _ := g.state(); wrong || !wait.For(ctx, leastPause) {
					return
				}
			}
			if s.whyUnasked(g.Name) == nil {
				s.newPulse(g.Check, false).run(ctx)
			}
		})
	}
}

// isWorthRepeating leaves out a check that says less than another of the same service, and costs more.
func (s *Stack) isWorthRepeating(check kind.Check) bool {
	spoken := slices.DeleteFunc(slices.Concat(s.checks, s.passedGuesses()), func(c kind.Check) bool {
		return !c.SpeaksProtocol() || s.whyUnasked(c.Name) != nil
	})
	switch check.Kind {
	case "alarm":
		return false
	case "log":
		return s.isBareProcess()
	case "tcp":
		return !slices.ContainsFunc(spoken, func(c kind.Check) bool { return c.Target.Address == check.Target.Address })
	case "healthcheck":
		return !slices.ContainsFunc(spoken, func(c kind.Check) bool { return c.Service == check.Service })
	}
	return s.whyUnasked(check.Name) == nil // a login that was refused once is not tried twice a second
}

func (s *Stack) newPulse(check kind.Check, mayLose bool) *pulse {
	p := &pulse{Check: check, stack: s, mayLose: mayLose, usual: s.tookAtStart(check.Name)}
	if !s.isRemote(check.Target) && check.Target.Kind != "" {
		p.usual = min(p.usual, heldPause) // a broker's first answer may be far slower than its others
	}
	if check.SpeaksProtocol() {
		p.line = probe.NewLine(s.targetOf(check))
	}
	return p
}

func (p *pulse) run(ctx context.Context) {
	s := p.stack
	if p.line != nil {
		defer p.line.Close()
	}
	var down time.Duration // the pauses since the last answer, which leave out any time that confrun slept
	for pause := p.firstPause(); wait.For(ctx, pause) && s.harmed.Err() == nil; pause = p.pause() {
		// A held connection stays, so that tests which count connections see the same before and after.
		if s.watches.Load() == 0 && !p.holds() {
			continue
		}
		err := p.askInTime(ctx)
		if down += pause; probe.Answered(err) {
			down = 0
		}
		switch {
		case err == nil, errors.Is(err, probe.ErrSilent) && down < downTime: // askInTime judges silence
		case probe.Refusal(err).Alarm:
			s.report(ctx, s.harmed, alarmIn(p.Name, err))
		case probe.Answered(err) && p.Kind == "redis" && s.leftToTests.Load(): // the tests form the cluster, and take it apart
		case p.mayLose && down >= downTime:
			s.report(ctx, s.lost, s.notAnswering(ctx, p.Check, err))
		default:
			s.noteOutage(ctx, fmt.Errorf("the broker did not serve for a while: %s: %w", p.Name, err))
		}
	}
}

func (p *pulse) holds() bool { return p.line != nil && p.line.Holds() }

func (p *pulse) firstPause() time.Duration {
	if p.holds() {
		return 0
	}
	return leastPause
}

func (p *pulse) pause() time.Duration {
	switch {
	case p.holds():
		return heldPause
	case p.Kind == "healthcheck" && p.stack.hasCheck(kind.Check.SpeaksProtocol) && !p.stack.listsHealthcheck(p.Service):
		return max(mostPause, sidecarPauses*p.usual)
	case p.Kind == "command", p.Kind == "healthcheck":
		return max(leastPause, commandPauses*p.usual)
	case p.Kind == "tcp": // which takes long, and costs nothing
		return leastPause
	}
	return min(max(leastPause, 100*p.usual), mostPause)
}

// patience is how long an answer may take.
func (p *pulse) patience() time.Duration {
	const timesUsual, belowProbesOwnLimit = 4, 4 * time.Second
	switch {
	case p.usual == 0: // a healthcheck that only the engine has run so far
		return downTime
	case p.line == nil:
		return slowStallTime + timesUsual*p.usual
	case probe.Named(p.Kind).Slow:
		return min(slowStallTime+timesUsual*p.usual, belowProbesOwnLimit)
	}
	return min(stallTime+timesUsual*p.usual, belowProbesOwnLimit)
}

// askInTime asks once, and notes an outage for as long as the answer is overdue.
func (p *pulse) askInTime(ctx context.Context) error {
	patience := p.patience()
	asking, answered := wait.WithAwakeTimeout(ctx, watchTimeout, probe.ErrSilent)
	defer answered()
	go func() {
		for overdue := wait.Awake(asking, patience); overdue; overdue = wait.For(asking, heldPause) {
			p.stack.noteOutage(asking, fmt.Errorf("the broker stopped answering for a while: %s: no answer came in %s", p.Name, patience.Round(heldPause)))
		}
	}()
	began := time.Now()
	err := p.ask(asking)
	if took := time.Since(began); err == nil && (p.usual == 0 || took < p.usual) {
		p.usual = took
	}
	return err
}

func (p *pulse) ask(ctx context.Context) error {
	switch {
	case p.line != nil:
		return p.line.Ask(ctx)
	case p.Kind == "log":
		return p.stack.broker.Frozen(ctx, p.Service)
	case p.Kind == "tcp": // the system accepts connections for a process that is stopped
		return errors.Join(p.Run(ctx), p.stack.broker.Frozen(ctx, p.Service))
	}
	return p.Confirm(ctx)
}
