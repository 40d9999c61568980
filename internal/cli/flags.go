package cli

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/plan"
)

// selectionFlags gives a command the selection flags and their completion. Its arguments are transports.
func (a *app) selectionFlags(command *cobra.Command) *plan.Selection {
	selection := new(plan.Selection)
	for _, flag := range []struct {
		name, usage string
		values      *[]string
		names       func(plan.Unit) []string
	}{
		{"configuration", "only this `configuration`", &selection.Configurations, func(u plan.Unit) []string { return []string{u.Configuration.Name} }},
		{"class", "only this `class`", &selection.Classes, func(u plan.Unit) []string { return []string{u.Class.Name} }},
		{"behaviour", "only this `behaviour`", &selection.Behaviours, plan.Unit.BehaviourIDs},
		{"unit", "only this `unit`, as transport/configuration/class", &selection.Units, unitID},
	} {
		command.Flags().StringArrayVar(flag.values, flag.name, nil, flag.usage+"; repeatable")
		_ = command.RegisterFlagCompletionFunc(flag.name, a.complete(flag.names)) // fails only for an unknown flag
	}
	if command.ValidArgsFunction == nil {
		command.ValidArgsFunction = a.complete(func(u plan.Unit) []string { return []string{u.Transport.Name} })
	}
	return selection
}

func unitID(u plan.Unit) []string { return []string{u.ID} }

// complete offers the names that the plan's units have.
func (a *app) complete(names func(plan.Unit) []string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var all []string
		if p, err := project.Open(a.config); err == nil {
			for _, unit := range p.Plan.Units {
				all = append(all, names(unit)...)
			}
		}
		slices.Sort(all)
		return slices.Compact(all), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeCells offers a row, and then its behaviours.
func (a *app) completeCells(command *cobra.Command, args []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.complete(func(u plan.Unit) []string {
		switch {
		case u.Rest != nil:
			return nil
		case len(args) == 0:
			return []string{path.Dir(u.ID)}
		}
		return u.BehaviourIDs()
	})(command, args, word)
}

// scopeFlags adds --embedded to the selection flags.
func (a *app) scopeFlags(command *cobra.Command) *schedule.Scope {
	scope := &schedule.Scope{Selection: a.selectionFlags(command), Notef: a.notef}
	command.Flags().BoolVar(&scope.Embedded, "embedded", false, "use the embedded stacks, and leave out units that have none")
	return scope
}

// changedSinceFlag refuses an empty reference, which an unset variable gives, and which must not mean "everything" unnoticed.
func changedSinceFlag(command *cobra.Command, scope *schedule.Scope) {
	command.Flags().Func("changed-since", "only units whose sources differ from those at the merge base with this git `reference`", func(ref string) error {
		if scope.ChangedSince = strings.TrimSpace(ref); scope.ChangedSince == "" {
			return errors.New("name a branch or a commit, such as origin/main")
		}
		return nil
	})
}

// selectArguments takes either transports, or a transport/configuration and its behaviours.
func selectArguments(p *project.Project, selection *plan.Selection, args []string) error {
	if namesRow(args) {
		return p.NarrowToRow(selection, args[0], args[1:])
	}
	selection.Transports = args
	return nil
}

func namesRow(args []string) bool { return len(args) > 0 && strings.Contains(args[0], "/") }

// asArguments gives the scope as it would be typed.
func asArguments(scope *schedule.Scope) []string {
	arguments := slices.Clone(scope.Transports)
	add := func(flag string, values ...string) {
		for _, value := range values {
			arguments = append(arguments, flag, value)
		}
	}
	add("--configuration", scope.Configurations...)
	add("--class", scope.Classes...)
	add("--behaviour", scope.Behaviours...)
	add("--unit", scope.Units...)
	if scope.Embedded {
		arguments = append(arguments, "--embedded")
	}
	if scope.ChangedSince != "" {
		add("--changed-since", scope.ChangedSince)
	}
	if scope.Durations != "" {
		add("--durations", scope.Durations)
	}
	return arguments
}

// choice is a flag that takes one of a few words.
type choice struct {
	value string
	valid []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.valid, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.valid, strings.ToLower(value)) {
		return fmt.Errorf("use one of %s", strings.Join(c.valid, ", "))
	}
	c.value = strings.ToLower(value)
	return nil
}

// formatFlag gives a command --format. The first of the valid formats is the default.
func formatFlag(command *cobra.Command, valid ...string) *string {
	format := &choice{value: valid[0], valid: valid}
	command.Flags().Var(format, "format", "the form of the output")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(valid, cobra.ShellCompDirectiveNoFileComp))
	return &format.value
}
