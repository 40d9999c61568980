package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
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
		{"configuration", "only this configuration", &selection.Configurations, func(u plan.Unit) []string { return []string{u.Configuration.Name} }},
		{"class", "only this class", &selection.Classes, func(u plan.Unit) []string { return []string{u.Class.Name} }},
		{"behaviour", "only this behaviour", &selection.Behaviours, plan.Unit.BehaviourIDs},
		{"unit", "only this transport/configuration/class", &selection.Units, unitID},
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
		if p, err := a.open(); err == nil {
			for _, unit := range p.Plan.Units {
				all = append(all, names(unit)...)
			}
		}
		slices.Sort(all)
		return slices.Compact(all), cobra.ShellCompDirectiveNoFileComp
	}
}

// openSelection loads the project and picks the selected units.
func (a *app) openSelection(selection *plan.Selection, transports []string) (*project.Project, []plan.Unit, error) {
	p, err := a.open()
	if err != nil {
		return nil, nil, err
	}
	selection.Transports = transports
	units, err := p.Plan.Select(*selection)
	if err != nil {
		return nil, nil, withExit(exitUsage, err)
	}
	return p, units, nil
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
