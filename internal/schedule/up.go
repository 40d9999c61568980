package schedule

import (
	"context"
	"errors"
	"strings"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/plan"
)

// Up starts a unit's stack, or takes over the kept one, and leaves it up. It gives the variables that the unit's tests get.
func Up(ctx context.Context, p *project.Project, unit plan.Unit, isolate bool, notef func(format string, args ...any)) (map[string]string, error) {
	if unit.Stack == nil {
		notef("%s has no stack, so nothing was started", unit.Transport.Name)
		return byName(testEnv(ctx, nil, unit.Configuration))
	}
	if err := p.Store.Create(); err != nil {
		return nil, err
	}
	host := newHost(p, compose.Options{Keep: true, Isolate: isolate, Notify: func(stack, message string) {
		notef("stack %s: %s", stack, p.Redact(message))
	}})
	defer host.Close()
	if _, err := sweep(ctx, p, host, false); err != nil {
		notef("could not remove all that an earlier run left: %v", err)
	}
	spec := *unit.Stack
	spec.Fresh = false // or it would not be kept; a unit still gets a copy of its own
	stack, err := host.Start(ctx, &spec)
	if err != nil {
		return nil, errors.New(p.Redact(err.Error()))
	}
	env, err := testEnv(ctx, stack, unit.Configuration)
	if err != nil {
		return nil, errors.Join(err, stack.Discard(ctx))
	}
	if err := stack.Release(ctx); err != nil {
		return nil, err
	}
	notef("stack %s is ready, and stays up until `confrun down` or the next run that uses it without --keep", spec.Name)
	return byName(env, nil)
}

func byName(pairs []string, err error) (map[string]string, error) {
	variables := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	return variables, err
}
