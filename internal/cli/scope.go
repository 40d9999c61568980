package cli

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/durations"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// scope is the flags that say which units a command means, and on which stacks.
type scope struct {
	selection *plan.Selection
	embedded  bool
	durations string
}

func (a *app) scopeFlags(command *cobra.Command) *scope {
	s := &scope{selection: a.selectionFlags(command)}
	command.Flags().BoolVar(&s.embedded, "embedded", false, "use the embedded stacks, and leave out units that have none")
	return s
}

func (s *scope) durationsFlag(command *cobra.Command, usage string) {
	command.Flags().StringVar(&s.durations, "durations", "", usage)
}

// arguments gives the scope as it would be typed.
func (s *scope) arguments() []string {
	arguments := slices.Clone(s.selection.Transports)
	add := func(flag string, values []string) {
		for _, value := range values {
			arguments = append(arguments, flag, value)
		}
	}
	add("--configuration", s.selection.Configurations)
	add("--class", s.selection.Classes)
	add("--behaviour", s.selection.Behaviours)
	add("--unit", s.selection.Units)
	if s.embedded {
		arguments = append(arguments, "--embedded")
	}
	return arguments
}

func (a *app) openScope(s *scope, transports []string) (*project.Project, []plan.Unit, error) {
	p, units, err := a.openSelection(s.selection, transports)
	if err != nil {
		return nil, nil, err
	}
	for _, transport := range p.Plan.Transports {
		if err := runners.Check(transport); err != nil {
			return nil, nil, &plan.Error{File: a.nearby(p.Plan.File), Line: transport.Line, Message: err.Error()}
		}
	}
	if !s.embedded {
		return p, units, nil
	}
	var kept []plan.Unit
	var leftOut []string
	for _, unit := range units {
		if embedded, has := unit.OnEmbedded(); has {
			kept = append(kept, embedded)
		} else {
			leftOut = append(leftOut, unit.ID)
		}
	}
	if len(leftOut) > 0 {
		a.notef("left out, with no embedded stack: %s", strings.Join(leftOut, ", "))
	}
	if len(kept) == 0 {
		return nil, nil, usagef("no selected unit has an embedded stack; drop --embedded, or give its transport `embedded:`")
	}
	return p, kept, nil
}

func inCI() bool {
	ci := os.Getenv("CI")
	set, err := strconv.ParseBool(ci)
	return set || err != nil && ci != ""
}

// withoutDocker moves units to their embedded stacks when no engine answers. CI gets no such help: a
// green job there must mean the broker that was asked for.
func (a *app) withoutDocker(ctx context.Context, p *project.Project, units []plan.Unit, mayMove func(plan.Unit) bool) {
	movable := func(unit plan.Unit) bool {
		return unit.Stack != nil && unit.Stack.NeedsDocker() && unit.Configuration.Embedded != nil && mayMove(unit)
	}
	if inCI() || !slices.ContainsFunc(units, movable) {
		return
	}
	host := schedule.NewHost(p, compose.Options{})
	defer host.Close()
	if host.Engine(ctx) == nil || ctx.Err() != nil {
		return
	}
	a.notef("no Docker engine answers, so the embedded stacks are used")
	for i, unit := range units {
		if movable(unit) {
			units[i], _ = unit.OnEmbedded()
		}
	}
}

func anyUnit(plan.Unit) bool { return true }

// unfinished narrows units to the behaviours that have no result for the current sources.
func unfinished(p *project.Project, units []plan.Unit) ([]plan.Unit, error) {
	var left []plan.Unit
	for _, unit := range units {
		findings, err := p.FindingsOnStack(unit)
		if err != nil {
			return nil, err
		}
		var open []string
		for _, f := range findings {
			if f.UnlessEdited().Kind == verdict.Unproven {
				open = append(open, f.Behaviour)
			}
		}
		if len(open) > 0 {
			left = append(left, unit.Only(open...))
		}
	}
	return left, nil
}

// shards splits units by the durations in a file, never by local records: every job must make the same split.
func (s *scope) shards(p *project.Project, units []plan.Unit, n int) ([][]plan.Unit, error) {
	known, err := durations.ForPlan(p.Plan, s.durations)
	if err != nil {
		return nil, withExit(exitUsage, err)
	}
	return plan.Shard(units, known, n), nil
}
