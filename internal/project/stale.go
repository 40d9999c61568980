package project

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/sources"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
)

// Latest gives the unit's newest attempt on any sources, trials aside, or nil if none can be read. It serves
// hints only, and decides no verdict.
func (p *Project) Latest(unit plan.Unit) *attempt.Record {
	latest, _ := p.Store.Newest(unit, func(r *attempt.Record) bool { return r.Mutant == "" })
	return latest
}

// KeepManifests stores the hashes of the unit's files, by which a later command names those that changed.
func (p *Project) KeepManifests(unit plan.Unit) error {
	fingerprint, err := p.Sources(unit)
	if err != nil {
		return err
	}
	tree, _ := p.Tree(unit.Transport)
	stack, _ := p.stackFiles(unit.Stack)
	if err = p.Store.SaveManifest(tree.Hash, tree.Manifest); stack != nil {
		err = cmp.Or(err, p.Store.SaveManifest(sources.SettingsOf(fingerprint), stack.Manifest))
	}
	return err
}

// Stale says what has changed since the unit's newest attempt, or gives "" if nothing has or there
// was none.
func (p *Project) Stale(unit plan.Unit) string {
	if newest := p.Latest(unit); newest != nil {
		return p.ChangeSince(unit, newest.Sources, newest.Stack.Name, newest.Commit)
	}
	return ""
}

// ChangeSince says what has changed since an attempt of the unit with that fingerprint, stack and commit. It gives "" if nothing has.
func (p *Project) ChangeSince(unit plan.Unit, then, stackName, commit string) string {
	tree, err := p.Tree(unit.Transport)
	if err != nil || slices.Contains(p.CurrentSources(unit), then) {
		return ""
	}
	var changed []string
	if sources.TreeOf(then) != tree.Hash {
		changed, _ = p.changes.get([2]string{sources.TreeOf(then), tree.Hash}, func() ([]string, error) {
			if manifest := p.Store.Manifest(sources.TreeOf(then)); manifest != nil {
				return sources.Changed(manifest, tree.Manifest()), nil
			}
			return p.changedByGit(tree, commit), nil
		})
		return cmp.Or(describe(changed), "its files changed")
	}
	for _, on := range p.onEachStack(unit) {
		if manifest := p.Store.Manifest(sources.SettingsOf(then)); manifest != nil && on.Stack != nil && on.Stack.Name == stackName {
			stack, _ := p.stackFiles(on.Stack)
			return cmp.Or(describe(sources.Changed(manifest, stack.Manifest())), p.configChanged())
		}
	}
	if unit.Stack == nil {
		return p.configChanged()
	}
	return "its config or stack files changed"
}

func (p *Project) configChanged() string {
	return "its config in " + filepath.Base(p.Plan.File) + " changed"
}

// changedByGit serves a checkout that did not make the attempt. It misses what was uncommitted then.
func (p *Project) changedByGit(tree *sources.Tree, commit string) (changed []string) {
	top := p.reader.Top()
	names, _ := git.Output(context.Background(), top, "diff", "-z", "--name-only", "--no-renames", "--end-of-options", commit+"^{commit}", "--")
	for _, name := range append(strings.Split(names, "\x00"), git.Files(context.Background(), top, "--others", "--exclude-standard")...) {
		if file := filepath.Join(top, name); name != "" && tree.Takes(file) && !p.isOutput(file, nil) {
			within, _ := files.Within(p.Plan.Root, file)
			changed = append(changed, path.Clean(within))
		}
	}
	return changed
}

func describe(changed []string) string {
	const named = 3
	switch {
	case len(changed) == 0:
		return ""
	case len(changed) > named:
		return fmt.Sprintf("%s and %d more files changed", strings.Join(changed[:named], ", "), len(changed)-named)
	}
	return strings.Join(changed, ", ") + " changed"
}
