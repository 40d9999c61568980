package schedule

import (
	"context"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/durations"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// Scope says which units a command means, and on which stacks.
type Scope struct {
	*plan.Selection
	Embedded  bool
	Durations string // the file that balances shards, if not the config's
	// ChangedSince is the git reference, if any, since which a unit's sources must have changed.
	ChangedSince string
	// Notef tells the user of what was left out or changed.
	Notef func(format string, args ...any)
}

// Pick gives the scope's units, once it has checked that each runner can take its transport's settings.
func (s *Scope) Pick(p *project.Project) ([]plan.Unit, error) {
	units, err := p.Select(*s.Selection)
	if err != nil {
		return nil, err
	}
	for _, transport := range p.Plan.Transports {
		if err := runners.Check(transport); err != nil {
			return nil, &plan.Error{File: files.Nearby(p.Plan.File), Line: transport.Line, Message: err.Error()}
		}
	}
	if !s.Embedded {
		return units, nil
	}
	var kept, leftOut []plan.Unit
	for _, unit := range units {
		if embedded, has := unit.OnEmbedded(); has {
			kept = append(kept, embedded)
		} else {
			leftOut = append(leftOut, unit)
		}
	}
	if len(leftOut) > 0 {
		s.Notef("left out, with no embedded stack: %s", strings.Join(namesApart(leftOut, kept), ", "))
	}
	if len(kept) == 0 {
		return nil, exit.Usagef("no selected unit has an embedded stack; drop --embedded, or give its transport `embedded:`")
	}
	return kept, nil
}

// namesApart names units by their transports, or by their configurations where the others have that transport too.
func namesApart(units, others []plan.Unit) (names []string) {
	shared := map[*plan.Transport]bool{}
	for _, other := range others {
		shared[other.Transport] = true
	}
	for _, unit := range units {
		if shared[unit.Transport] {
			names = append(names, unit.Transport.Name+"/"+unit.Configuration.Name)
		} else {
			names = append(names, unit.Transport.Name)
		}
	}
	return slices.Compact(names)
}

// Narrowing is what --changed-since made of a selection. Its zero value left nothing out.
type Narrowing struct {
	Since   string
	Changes map[string]string // by the id of each unit that was kept
	LeftOut []string
}

// Affected keeps the units whose sources have changed since ChangedSince, or all if that is not set.
func (s *Scope) Affected(ctx context.Context, p *project.Project, units []plan.Unit) (kept []plan.Unit, n Narrowing, err error) {
	if n.Since = s.ChangedSince; n.Since == "" {
		return units, n, nil
	}
	if n.Changes, err = p.ChangesSince(ctx, n.Since, units); err != nil {
		return nil, n, err
	}
	for _, unit := range units {
		if n.Changes[unit.ID] != "" {
			kept = append(kept, unit)
		} else {
			n.LeftOut = append(n.LeftOut, unit.ID)
		}
	}
	return kept, n, nil
}

// PickOne gives the scope's first unit, and says so if another would have had a different stack or variables.
func (s *Scope) PickOne(ctx context.Context, p *project.Project) (plan.Unit, error) {
	units, err := s.Pick(p)
	if err != nil {
		return plan.Unit{}, err
	}
	s.DoWithoutDocker(ctx, p, units, nil)
	first := units[0]
	if slices.ContainsFunc(plan.WithCells(units), func(u plan.Unit) bool {
		return u.Stack != first.Stack || !maps.Equal(u.Configuration.Env, first.Configuration.Env)
	}) {
		s.Notef("using the configuration %s; name another as %s/CONFIGURATION", first.Configuration.Name, first.Transport.Name)
	}
	return first, nil
}

// DoWithoutDocker moves units to their embedded stacks when no engine answers, but for those that stay,
// which may be nil. CI gets no such help: a green job there must mean the broker that was asked for.
func (s *Scope) DoWithoutDocker(ctx context.Context, p *project.Project, units []plan.Unit, stays func(plan.Unit) bool) {
	movable := func(unit plan.Unit) bool {
		return unit.Stack != nil && unit.Stack.NeedsDocker() && unit.Configuration.Embedded != nil && (stays == nil || !stays(unit))
	}
	if inCI() || !slices.ContainsFunc(units, movable) {
		return
	}
	host := newHost(p, compose.Options{})
	defer host.Close()
	if host.Engine(ctx) == nil || ctx.Err() != nil {
		return
	}
	s.Notef("no Docker engine answers, so the embedded stacks are used")
	for i, unit := range units {
		if movable(unit) {
			units[i], _ = unit.OnEmbedded()
		}
	}
}

func inCI() bool {
	ci := os.Getenv("CI")
	set, err := strconv.ParseBool(ci)
	return set || err != nil && ci != ""
}

// Shards splits units by the durations in a file, never by local records: every job must make the same split.
func (s *Scope) Shards(p *project.Project, units []plan.Unit, n int) ([][]plan.Unit, error) {
	known, err := durations.ForPlan(p.Plan, s.Durations)
	return plan.Shard(units, known, n), exit.AsUsage(err)
}
