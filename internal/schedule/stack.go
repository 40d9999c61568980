package schedule

import (
	"context"
	"errors"
	"time"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
)

// newHost gives the project's host for stacks.
func newHost(p *project.Project, options compose.Options) *compose.Host {
	options.Root, options.StateDir, options.Processes = p.Plan.Root, p.Store.Stacks(), p.Store.Processes()
	options.BuildTimeout = p.Plan.BuildTimeout
	return compose.NewHost(options)
}

// Down removes what this project kept or left, and names it.
func Down(ctx context.Context, p *project.Project) ([]string, error) {
	if err := p.Store.Create(); err != nil {
		return nil, err
	}
	host := newHost(p, compose.Options{})
	defer host.Close()
	return sweep(ctx, p, host, true)
}

// sweep removes what killed confruns left in this project, and never what a live one uses.
func sweep(ctx context.Context, p *project.Project, host *compose.Host, includeKept bool) ([]string, error) {
	removed, err := host.Sweep(ctx, includeKept)
	return removed, errors.Join(err, p.Store.SweepScratch())
}

func (l *lane) startStack(ctx context.Context, b *build) {
	if l.spoiled && len(l.active) == 0 {
		l.stopStack(ctx)
	}
	if l.stack == nil || l.live != nil || l.broken != nil || ctx.Err() != nil {
		return
	}
	stack := l.stack
	if b.mutant != nil && b.mutant.CopiesStack {
		if l.await(ctx, b.done); ctx.Err() != nil || b.err != nil {
			return
		}
		stack = b.stackInCopy(stack)
	}
	starting, cancel := context.WithCancel(ctx)
	defer cancel()
	// `requires` is always checked, since blocked comes before build-failed.
	if len(l.stack.Requires.Env) == 0 && len(l.stack.Requires.Command) == 0 {
		if b.hasFailed() {
			return
		}
		go func() {
			select {
			case <-b.done:
				if b.err != nil {
					cancel()
				}
			case <-starting.Done():
			}
		}()
	}

	// A kept stack, or one that is running already, costs nothing to start.
	if !l.Keep && (l.stack.NeedsDocker() || len(l.stack.Process) > 0) {
		defer l.boots.admit(starting, l.stack, l.rank, &l.company)()
	}
	l.facts = attempt.Stack{Name: l.stack.Name, Emulator: l.stack.Emulator, Starting: time.Now().UTC()}
	l.events.send(Event{Step: StackStarting, Name: l.stack.Name})
	live, err := l.host.Start(starting, stack)
	switch {
	case err == nil:
		l.live, l.facts.Ready, l.facts.Images = live, time.Now().UTC(), live.Images()
		l.events.send(Event{Step: StackReady, Name: l.stack.Name})
	case starting.Err() != nil:
		l.events.send(Event{Step: StackAbandoned, Name: l.stack.Name})
	default:
		l.broken = err
		l.events.send(Event{Step: StackFailed, Name: l.stack.Name})
	}
}

func (l *lane) stopStack(ctx context.Context) {
	const removalDeadline = 2 * time.Minute
	live, spoiled := l.live, l.spoiled
	l.live, l.spoiled = nil, false
	if live == nil {
		return
	}
	end := live.Release
	if spoiled {
		end = live.Discard
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalDeadline)
	defer cancel()
	if err := end(ctx); err != nil {
		l.notify(l.stack.Name, "could not be removed; run `confrun down`: "+err.Error())
	}
}
