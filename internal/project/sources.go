package project

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/attempt"
	"github.com/confrun/confrun/internal/sources"
	"github.com/confrun/confrun/plan"
)

const evidenceSuffix = ".evidence.json"

type unitOnStack struct {
	unit  string
	stack *plan.Stack
}

// Sources gives the fingerprint of the unit on its stack.
func (p *Project) Sources(unit plan.Unit) (string, error) {
	return p.fingerprints.get(unitOnStack{unit.ID, unit.Stack}, func() (string, error) {
		tree, err := p.Tree(unit.Transport)
		if err != nil {
			return "", err
		}
		stackHash, err := p.stackHashes.get(unit.Stack, func() (string, error) {
			return sources.HashStack(context.Background(), p.Plan, unit.Stack, p.writtenByConfrun())
		})
		return sources.Fingerprint(p.Plan, p.Whole(unit), tree, stackHash), err
	})
}

// Tree gives the content of the transport's dir.
func (p *Project) Tree(transport *plan.Transport) (*sources.Tree, error) {
	dir := p.Plan.Path(transport.Dir)
	return p.trees.get(dir, func() (*sources.Tree, error) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, &plan.Error{File: p.Plan.File, Line: transport.Line, Message: fmt.Sprintf(
				"the dir of transport %s, %s, is not a folder; give one relative to the config", transport.Name, transport.Dir)}
		}
		tree, err := sources.ReadTree(context.Background(), dir, p.writtenByConfrun())
		if err != nil {
			return nil, fmt.Errorf("cannot read the sources of %s: %w", transport.Name, err)
		}
		return tree, nil
	})
}

// writtenByConfrun knows the files that are no sources. The config is among them, because each unit
// takes only its own part of it.
func (p *Project) writtenByConfrun() func(path string) bool {
	ours := []string{p.Plan.File, p.Plan.Path(p.Plan.Ledger), p.Plan.Path(p.Plan.Evidence), p.Plan.Path(p.Plan.Durations)}
	realRoot, _ := filepath.EvalSymlinks(p.Plan.Root)
	for _, path := range ours[:3] {
		if target, err := filepath.EvalSymlinks(path); err == nil { // a link's target is what is written
			within, _ := filepath.Rel(realRoot, target)
			ours = append(ours, p.Plan.Path(within))
		}
	}
	for _, output := range p.Store.Outputs() {
		ours = append(ours, p.Plan.Path(output))
	}
	// A kill can leave the temporary file of an atomic write beside its target.
	temporary := func(path, target string) bool {
		digits, found := strings.CutPrefix(path, filepath.Join(filepath.Dir(target), "."+filepath.Base(target)))
		return found && strings.Trim(digits, "0123456789") == ""
	}
	redirected := redirectedOutput()
	return func(path string) bool {
		if slices.Contains(ours, path) || strings.HasSuffix(path, evidenceSuffix) {
			return true
		}
		if filepath.Base(path)[0] == '.' && slices.ContainsFunc(ours, func(target string) bool { return temporary(path, target) }) {
			return true
		}
		if stem, isMarkdown := strings.CutSuffix(path, ".md"); isMarkdown {
			if _, err := os.Stat(stem + evidenceSuffix); err == nil {
				return true // the ledger of another config
			}
		}
		if redirected(path) {
			_ = p.NoteOutput(path) // at worst a later command finds the sources changed, and says which file
			return true
		}
		return false
	}
}

// redirectedOutput knows the files into which the shell sends confrun's own output.
func redirectedOutput() func(path string) bool {
	var targets []os.FileInfo
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && info.Mode().IsRegular() {
			targets = append(targets, info)
		}
	}
	return func(path string) bool {
		return slices.ContainsFunc(targets, func(target os.FileInfo) bool {
			info, err := os.Stat(path)
			return err == nil && os.SameFile(info, target)
		})
	}
}

// NoteOutput remembers that confrun writes a file, so that it never counts as a source. Call it
// before anything reads the sources.
func (p *Project) NoteOutput(path string) error {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	relative, err := filepath.Rel(p.Plan.Root, absolute)
	if err != nil {
		return err
	}
	return p.Store.NoteOutput(filepath.ToSlash(relative))
}

// Stale says what has changed since the unit's newest attempt, or gives "" if nothing has or there
// was none.
func (p *Project) Stale(unit plan.Unit) string {
	newest, _ := p.Store.Newest(unit, func(r *attempt.Record) bool { return r.Mutant == "" })
	tree, err := p.Tree(unit.Transport)
	if newest == nil || err != nil {
		return ""
	}
	for _, on := range p.onEachStack(unit) {
		if current, _ := p.Sources(on); current == newest.Sources {
			return ""
		}
	}
	then := sources.TreeOf(newest.Sources)
	if then == tree.Hash {
		return "its config or stack files changed"
	}
	change, _ := p.changes.get([2]string{then, tree.Hash}, func() (string, error) {
		const named = 3
		manifest := p.Store.Manifest(then)
		changed := tree.ChangedSince(manifest)
		switch {
		case manifest == nil:
			return "the files under its dir changed", nil
		case len(changed) > named:
			return fmt.Sprintf("%s and %d more files changed", strings.Join(changed[:named], ", "), len(changed)-named), nil
		}
		return strings.Join(changed, ", ") + " changed", nil
	})
	return change
}
