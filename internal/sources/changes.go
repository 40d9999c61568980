package sources

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
)

// ChangesSince says, by unit id, what has changed in a unit's sources since the working tree's merge base with ref.
// It reads that commit as a checkout of its own, so whatever makes a result stale also makes a unit affected.
func (c *Checkout) ChangesSince(ctx context.Context, ref string, units []plan.Unit) (map[string]string, error) {
	commit, err := mergeBase(ctx, c.plan.Root, ref)
	if err != nil {
		return nil, exit.Usagef("--changed-since %s: %v", ref, err)
	}
	scratch, err := os.MkdirTemp("", "confrun-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	top, exported := c.reader.repository().top, filepath.Join(scratch, "base")
	if err := export(ctx, top, commit, exported); err != nil {
		return nil, fmt.Errorf("cannot read the commit %.12s: %w", commit, err)
	}
	if err := c.ReadSources(units); err != nil {
		return nil, err
	}
	config, _ := files.Within(top, c.plan.File)
	base, unusable := c.openExport(exported, config)
	changes := map[string]string{}
	for _, unit := range units {
		if unusable != nil {
			changes[unit.ID] = "that commit has no config that this confrun can read"
		} else if change := c.ChangeFrom(base, unit); change != "" {
			changes[unit.ID] = change
		}
	}
	return changes, nil
}

// openExport opens an earlier commit in a folder that export wrote, where git cannot say what the top is.
func (c *Checkout) openExport(top, config string) (*Checkout, error) {
	earlier, err := plan.Load(filepath.Join(top, config))
	if err != nil {
		return nil, err
	}
	empty, err := store.Open(filepath.Join(earlier.Root, store.Folder))
	if err != nil {
		return nil, err
	}
	base := Open(earlier, empty)
	base.current, base.reader.found = c, &repository{top: top}
	return base, nil
}

// ChangeFrom says how the unit's sources differ from those in an earlier state of the project, or gives "" if they do not.
func (c *Checkout) ChangeFrom(earlier *Checkout, unit plan.Unit) string {
	old, existed := earlier.units[unit.ID]
	if !existed {
		return "it is new"
	}
	if unit.Stack != unit.Configuration.Stack {
		old, _ = old.OnEmbedded()
	}
	hadAuto := slices.Contains(old.Transport.Sources, plan.AutoSources) && !slices.Contains(unit.Transport.Sources, plan.AutoSources)
	if earlier.current != nil && (old.Transport.Runner != unit.Transport.Runner || hadAuto) {
		return c.configChanged()
	}
	now, _ := c.Sources(unit)
	switch then, err := earlier.Sources(old); {
	case err != nil:
		return "its sources could not be read before"
	case then == now:
		return ""
	}
	return cmp.Or(describe(changed(earlier.manifest(old), c.manifest(unit))), c.configChanged())
}

// manifest gives the hashes of the files of a unit whose sources have been read.
func (c *Checkout) manifest(unit plan.Unit) manifest {
	tree, _ := c.treeOf(unit)
	stack, _ := c.filesOf(unit.Stack)
	hashes := tree.manifest()
	maps.Copy(hashes, stack.manifest())
	return hashes
}

// Watched gives the files of the units' sources, as far as they can be read, and the folders in which one could appear.
func (c *Checkout) Watched(units []plan.Unit) []string {
	paths, top := map[string]bool{c.plan.File: true}, c.reader.repository().top
	for _, unit := range units {
		if _, err := c.Sources(unit); err != nil {
			continue
		}
		for name := range c.manifest(unit) {
			for file := c.plan.Path(name); !paths[file] && len(file) >= len(top); file = filepath.Dir(file) {
				paths[file] = true
			}
		}
	}
	return slices.Collect(maps.Keys(paths))
}

// KeepManifests stores the hashes of the unit's files, by which a later command names those that changed.
func (c *Checkout) KeepManifests(unit plan.Unit) error {
	fingerprint, err := c.Sources(unit)
	if err != nil {
		return err
	}
	tree, _ := c.treeOf(unit)
	stack, _ := c.filesOf(unit.Stack)
	if err = c.store.SaveManifest(tree.hash, tree.manifest); stack != nil {
		err = cmp.Or(err, c.store.SaveManifest(settingsOf(fingerprint), stack.manifest))
	}
	return err
}

// ChangeSince says what has changed since an attempt of the unit with that fingerprint, stack and commit. It gives "" if nothing has.
func (c *Checkout) ChangeSince(unit plan.Unit, then, stackName, commit string) string {
	tree, err := c.treeOf(unit)
	if err != nil || slices.Contains(c.CurrentSources(unit), then) {
		return ""
	}
	if TreeOf(then) != tree.hash {
		names, _ := c.changes.Get([2]string{TreeOf(then), tree.hash}, func() ([]string, error) {
			if earlier := c.store.Manifest(TreeOf(then)); earlier != nil {
				return changed(earlier, tree.manifest()), nil
			}
			return c.changedByGit(tree, commit), nil
		})
		return cmp.Or(describe(names), "its files changed")
	}
	for _, on := range unit.OnEachStack() {
		if earlier := c.store.Manifest(settingsOf(then)); earlier != nil && on.Stack != nil && on.Stack.Name == stackName {
			stack, _ := c.filesOf(on.Stack)
			return cmp.Or(describe(changed(earlier, stack.manifest())), c.configChanged())
		}
	}
	if unit.Stack == nil {
		return c.configChanged()
	}
	return "its config or stack files changed"
}

func (c *Checkout) configChanged() string {
	return "its config in " + filepath.Base(c.plan.File) + " changed"
}

// changedByGit serves a checkout that did not make the attempt. It misses what was uncommitted then.
func (c *Checkout) changedByGit(t *tree, commit string) (names []string) {
	top := c.reader.repository().top
	differing, _ := git.Output(context.Background(), top, "diff", "-z", "--name-only", "--no-renames", "--end-of-options", commit+"^{commit}", "--")
	for _, name := range append(strings.Split(differing, "\x00"), git.Files(context.Background(), top, "--others", "--exclude-standard")...) {
		if path := filepath.Join(top, name); name != "" && c.reader.takes(t.rules, path) && !c.isOutput(path, nil) {
			within, _ := files.Within(c.plan.Root, path)
			names = append(names, within)
		}
	}
	return names
}

// changed names the files that were added, changed or removed between two manifests.
func changed(then, now manifest) []string {
	names := map[string]bool{}
	for _, hashes := range []manifest{then, now} {
		for name := range hashes {
			if then[name] != now[name] {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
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
