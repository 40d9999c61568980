package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/confrun/confrun/internal/record/sources"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// ChangesSince says, by unit id, what has changed in a unit's sources since the working tree's merge base with ref.
// It reads that commit as a project of its own, so whatever makes a result stale also makes a unit affected.
func (p *Project) ChangesSince(ctx context.Context, ref string, units []plan.Unit) (map[string]string, error) {
	commit, err := sources.MergeBase(ctx, p.Plan.Root, ref)
	if err != nil {
		return nil, exit.Usagef("--changed-since %s: %v", ref, err)
	}
	scratch, err := os.MkdirTemp("", "confrun-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	checkout := filepath.Join(scratch, "base")
	if err := sources.Export(ctx, p.reader.Top(), commit, checkout); err != nil {
		return nil, fmt.Errorf("cannot read the commit %.12s: %w", commit, err)
	}
	if err := p.ReadSources(units); err != nil {
		return nil, err
	}
	config, _ := files.Within(p.reader.Top(), p.Plan.File)
	base, unusable := Open(filepath.Join(checkout, config))
	if unusable == nil {
		base.later, base.reader = p, sources.ReaderOfExport(checkout, base.Plan.Root, base.isOutput)
	}
	changes := map[string]string{}
	for _, unit := range units {
		if unusable != nil {
			changes[unit.ID] = "that commit has no config that this confrun can read"
		} else if change := p.ChangeFrom(base, unit); change != "" {
			changes[unit.ID] = change
		}
	}
	return changes, nil
}

// ChangeFrom says how the unit's sources differ from those in an earlier state of the project, or gives "" if they do not.
func (p *Project) ChangeFrom(earlier *Project, unit plan.Unit) string {
	old, existed := earlier.units[unit.ID]
	if !existed {
		return "it is new"
	}
	if unit.Stack != unit.Configuration.Stack {
		old, _ = old.OnEmbedded()
	}
	if earlier.later != nil && (old.Transport.Runner != unit.Transport.Runner || slices.Contains(old.Transport.Sources, plan.AutoSources) && !slices.Contains(unit.Transport.Sources, plan.AutoSources)) {
		return p.configChanged()
	}
	now, _ := p.Sources(unit)
	switch then, err := earlier.Sources(old); {
	case err != nil:
		return "its sources could not be read before"
	case then == now:
		return ""
	}
	return cmp.Or(describe(sources.Changed(earlier.manifest(old), p.manifest(unit))), p.configChanged())
}

// manifest gives the hashes of a unit's files, whose sources have been read, by their names from the config's folder.
func (p *Project) manifest(unit plan.Unit) sources.Manifest {
	tree, _ := p.Tree(unit.Transport)
	stack, _ := p.stackFiles(unit.Stack)
	manifest := stack.Manifest()
	for name, hash := range tree.Manifest() {
		if unit.Transport.Sources == nil {
			name = path.Join(unit.Transport.Dir, name)
		}
		manifest[name] = hash
	}
	return manifest
}

// Watched gives the files of the units' sources, as far as they can be read, and the folders in which one could appear.
func (p *Project) Watched(units []plan.Unit) []string {
	paths := map[string]bool{p.Plan.File: true}
	for _, unit := range units {
		if _, err := p.Sources(unit); err != nil {
			continue
		}
		for name := range p.manifest(unit) {
			for file := p.Plan.Path(name); !paths[file] && len(file) >= len(p.reader.Top()); file = filepath.Dir(file) {
				paths[file] = true
			}
		}
	}
	return slices.Collect(maps.Keys(paths))
}
