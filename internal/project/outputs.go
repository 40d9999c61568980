package project

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
)

// isOutput reports whether a file is confrun's own, and so no source. info is nil for one that is gone.
func (p *Project) isOutput(path string, info fs.FileInfo) bool {
	folder, name := filepath.Split(path)
	if hidden, found := strings.CutPrefix(name, "."); found && p.outputs()[folder+strings.TrimRight(hidden, "0123456789")] {
		return true // what a kill left of an atomic write
	}
	if stem, isMarkdown := strings.CutSuffix(path, ".md"); isMarkdown && files.IsRegular(stem+plan.EvidenceSuffix) {
		return true // the ledger of any config
	}
	return p.outputs()[path] || strings.HasSuffix(path, plan.EvidenceSuffix) || p.noteIfRedirected(path, info)
}

// listOutputs gives the files that the config names, and those that confrun has written here. The config is
// among them, because each unit takes only its own part of it. A file that git tracks may be one of the
// user's to which the shell once added.
func (p *Project) listOutputs() map[string]bool {
	outputs := map[string]bool{}
	for _, name := range p.Store.Outputs() {
		outputs[p.Plan.Path(name)] = true
	}
	if len(outputs) > 0 {
		for _, name := range git.Files(context.Background(), p.Plan.Root, "--", ":/") {
			delete(outputs, p.Plan.Path(name))
		}
	}
	realRoot, _ := filepath.EvalSymlinks(p.Plan.Root)
	for _, path := range append(p.irreplaceable(), p.Plan.Path(p.Plan.Durations)) {
		target, _ := filepath.EvalSymlinks(path) // a link's target is what is written
		within, _ := files.Within(realRoot, target)
		outputs[path], outputs[p.Plan.Path(within)] = true, true
	}
	return outputs
}

func (p *Project) irreplaceable() []string {
	return []string{p.Plan.File, p.Plan.Path(p.Plan.Ledger), p.Plan.Path(p.Plan.Evidence)}
}

// noteIfRedirected reports whether the shell sends this command's output to the file, and if so remembers that.
func (p *Project) noteIfRedirected(path string, info fs.FileInfo) bool {
	for _, target := range streams() {
		if os.SameFile(info, target) {
			_ = p.noteOutput(path) // at worst a later command finds the sources changed, and says which file
			return true
		}
	}
	return false
}

var streams = sync.OnceValue(func() []fs.FileInfo {
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	return slices.DeleteFunc([]fs.FileInfo{stdout, stderr}, func(info fs.FileInfo) bool { return info == nil || !info.Mode().IsRegular() })
})

func (p *Project) noteOutput(path string) error {
	absolute, _ := filepath.Abs(path)
	within, _ := files.Within(p.Plan.Root, files.Real(absolute))
	return p.Store.NoteOutput(within)
}

// ClaimOutput makes sure, before a long run, that confrun can write a file that the user named, and keeps
// that file out of the sources. Call it before anything reads the sources.
func (p *Project) ClaimOutput(path string) error {
	if _, err := os.Stat(path); err == nil && !files.IsRegular(path) {
		return exit.Usagef("%s is not a plain file; name a file to write", path)
	}
	if slices.ContainsFunc(p.irreplaceable(), func(kept string) bool { return sameFile(path, kept) }) {
		return exit.Usagef("writing %s would destroy the config, ledger or evidence; name another file", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return exit.Usagef("cannot write %s: %v", path, err)
	}
	return p.noteOutput(path)
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
