package project

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/suggest"
	"github.com/confrun/confrun/plan"
)

// Select gives the selected units.
func (p *Project) Select(selection plan.Selection) ([]plan.Unit, error) {
	units, err := p.Plan.Select(selection)
	return units, exit.AsUsage(err)
}

// NarrowToRow adds a row and some of its behaviours to a selection. The row is given as transport/configuration,
// by its name in the ledger, or as a transport that has one configuration.
func (p *Project) NarrowToRow(selection *plan.Selection, row string, behaviours []string) error {
	var valid []string
	for _, unit := range p.Plan.Units {
		id := path.Dir(unit.ID)
		if name := strings.TrimSpace(row); strings.EqualFold(name, id) || unit.Rest == nil && strings.EqualFold(name, unit.Configuration.Row) ||
			strings.EqualFold(name, unit.Transport.Name) && len(unit.Transport.Configurations) == 1 {
			selection.Transports, selection.Configurations = []string{unit.Transport.Name}, append(selection.Configurations, unit.Configuration.Name)
			selection.Behaviours = append(selection.Behaviours, behaviours...)
			return nil
		}
		if unit.Rest == nil {
			valid = append(valid, id)
		}
	}
	return exit.Usagef("unknown transport/configuration %q; %s", row, suggest.Choices(row, slices.Compact(valid)))
}

// MergeFolders merges the arguments that hold records, and gives those that select transports. A transport's
// tests often lie in a folder of its name, and so may a job's records, so in doubt nothing is left out.
func (p *Project) MergeFolders(arguments []string, notef func(format string, args ...any)) (transports []string, err error) {
	if err := p.Store.Create(); err != nil {
		return nil, err
	}
	doubt := false
	for i, argument := range arguments {
		merged, err := p.Store.Merge(argument)
		_, unknown := p.Plan.Select(plan.Selection{Transports: []string{argument}})
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case merged.Stores > 0:
			notef("%s: %d new attempts in %d %s folders", argument, merged.Added, merged.Stores, store.Folder)
			doubt = doubt || unknown == nil
		case unknown == nil:
			transports = append(transports, argument)
		default:
			// A job that never uploaded leaves just this, and must come out as no result.
			notef("%s holds no %s folder and names no transport", argument, store.Folder)
			doubt = doubt || i > 0
		}
	}
	switch names := strings.Join(transports, ", "); {
	case len(transports) == 0:
	case doubt || len(transports) == len(arguments):
		notef("%s may name a transport or a job's missing folder, so every transport is judged", names)
		return nil, nil
	default:
		notef("only %s is judged", names)
	}
	return transports, nil
}
