package cli

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/plan"
)

func newMerge(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "merge DIR... [transport...]",
		Short: "Add other machines' .confrun folders to this one, and judge the plan",
		Long: `Merge adds the attempts in every .confrun folder at or under each DIR, whatever it has been renamed
to, and then judges the selection as exec would. A unit that no machine finished is no result.`,
		Example:           "  confrun merge artifacts\n  confrun merge job-1/.confrun job-2/.confrun --class delay",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	s, flags := a.scopeFlags(command), newOutcomeFlags(command)
	command.RunE = func(command *cobra.Command, arguments []string) error {
		p, err := a.open()
		if err != nil {
			return err
		}
		if err := p.Store.Create(); err != nil {
			return err
		}
		transports, err := a.mergeFolders(p, arguments)
		if err != nil {
			return err
		}
		p, units, err := a.openScope(s, transports)
		if err != nil {
			return err
		}
		o, err := a.newOutcome(flags, p)
		if err != nil {
			return err
		}
		a.withoutDocker(command.Context(), p, units, func(unit plan.Unit) bool {
			sources, _ := p.Sources(unit)
			records, _ := p.Store.Attempts(unit, sources)
			return len(records) == 0
		})
		o.units, o.gate.Merged = units, true
		return o.conclude(0, s.arguments())
	}
	return command
}

// mergeFolders merges the arguments that hold records, and gives those that select transports. A transport's
// tests often lie in a folder of its name, and so may a job's records, so in doubt nothing is left out.
func (a *app) mergeFolders(p *project.Project, arguments []string) (transports []string, err error) {
	doubt := false
	for i, argument := range arguments {
		merged, err := p.Store.Merge(argument)
		_, unknown := p.Plan.Select(plan.Selection{Transports: []string{argument}})
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case merged.Stores > 0:
			a.notef("%s: %d new attempts in %d %s folders", argument, merged.Added, merged.Stores, store.Folder)
			doubt = doubt || unknown == nil
		case unknown == nil:
			transports = append(transports, argument)
		default:
			// A job that never uploaded leaves just this, and must come out as no result.
			a.notef("%s holds no %s folder and names no transport", argument, store.Folder)
			doubt = doubt || i > 0
		}
	}
	switch names := strings.Join(transports, ", "); {
	case len(transports) == 0:
	case doubt || len(transports) == len(arguments):
		a.notef("%s may name a transport or a job's missing folder, so every transport is judged", names)
		return nil, nil
	default:
		a.notef("only %s is judged", names)
	}
	return transports, nil
}
