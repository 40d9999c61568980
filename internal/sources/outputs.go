package sources

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
)

// isOutput reports whether a file is confrun's own, and so no source. info is nil for one that is gone.
func (c *Checkout) isOutput(path string, info fs.FileInfo) bool {
	folder, name := filepath.Split(path)
	if hidden, found := strings.CutPrefix(name, "."); found && c.outputs()[folder+strings.TrimRight(hidden, "0123456789")] {
		return true // what a kill left of an atomic write
	}
	if stem, isMarkdown := strings.CutSuffix(path, ".md"); isMarkdown && files.IsRegular(stem+plan.EvidenceSuffix) {
		return true // the ledger of any config
	}
	return c.outputs()[path] || strings.HasSuffix(path, plan.EvidenceSuffix) || c.noteIfRedirected(path, info)
}

// reportHeads are how confrun's JUnit, HTML and JSON files begin, by their extensions. Any checkout knows them by that.
var reportHeads = map[string]*regexp.Regexp{
	".xml":  regexp.MustCompile(`^<\?xml[^>]*>\s*<!-- written by confrun -->`),
	".html": regexp.MustCompile(`^<!doctype html>\s*<html lang="en">\s*<head>\s*<meta charset="utf-8">\s*<meta name="generator" content="confrun">`),
	".json": regexp.MustCompile(`^\{\s*"version": ?\d+,\s*"generator": ?"confrun"`),
}

// isOwnReport takes the start of a file. One with another kind's extension is a source, whatever it holds.
func isOwnReport(path string, start []byte) bool {
	const markedWithin = 200
	if start = start[:min(len(start), markedWithin)]; !bytes.Contains(start, []byte("confrun")) {
		return false
	}
	own := strings.ToLower(filepath.Ext(path))
	for extension, head := range reportHeads {
		if (own == extension || own == "") && head.Match(start) {
			return true
		}
	}
	return false
}

// NoteRedirection remembers a file in the tree to which the shell sends this command's output. Reading the sources
// does that too, but a command such as `confrun logs > log.txt` never reads them.
func (c *Checkout) NoteRedirection() {
	target, _ := os.Readlink("/proc/self/fd/1")
	if within, inside := files.Within(files.Real(c.plan.Root), target); inside {
		info, _ := os.Stat(target)
		c.noteIfRedirected(c.plan.Path(within), info)
	}
}

// listOutputs gives the files that the config names, and those that confrun has written here. The config is
// among them, because each unit takes only its own part of it. A file that git tracks may be one of the
// user's to which the shell once added.
func (c *Checkout) listOutputs() map[string]bool {
	outputs := map[string]bool{}
	for _, name := range c.store.Outputs() {
		outputs[c.plan.Path(name)] = true
	}
	if len(outputs) > 0 {
		for _, name := range git.Files(context.Background(), c.plan.Root, "--", ":/") {
			delete(outputs, c.plan.Path(name))
		}
	}
	realRoot, _ := filepath.EvalSymlinks(c.plan.Root)
	for _, path := range append(c.irreplaceable(), c.plan.Path(c.plan.Durations)) {
		target, _ := filepath.EvalSymlinks(path) // a link's target is what is written
		within, _ := files.Within(realRoot, target)
		outputs[path], outputs[c.plan.Path(within)] = true, true
	}
	return outputs
}

func (c *Checkout) irreplaceable() []string {
	return []string{c.plan.File, c.plan.Path(c.plan.Ledger), c.plan.Path(c.plan.Evidence)}
}

// noteIfRedirected reports whether the shell sends this command's output to the file, and if so remembers that.
func (c *Checkout) noteIfRedirected(path string, info fs.FileInfo) bool {
	for _, target := range streams() {
		if os.SameFile(info, target) {
			_ = c.noteOutput(path) // at worst a later command finds the sources changed, and says which file
			return true
		}
	}
	return false
}

func (c *Checkout) noteOutput(path string) error {
	absolute, _ := filepath.Abs(path)
	within, _ := files.Within(c.plan.Root, files.Real(absolute))
	return c.store.NoteOutput(within)
}

// ClaimOutput makes sure, before a long run, that confrun can write a file that the user named, and keeps
// that file out of the sources. Call it before anything reads the sources.
func (c *Checkout) ClaimOutput(path string) error {
	if err := c.CheckOutput(path); err != nil {
		return err
	}
	return c.noteOutput(path)
}

// CheckOutput refuses a file that confrun cannot write, or must not.
func (c *Checkout) CheckOutput(path string) error {
	if _, err := os.Stat(path); err == nil && !files.IsRegular(path) {
		return exit.Usagef("%s is not a plain file; name a file to write", path)
	}
	if slices.ContainsFunc(c.irreplaceable(), func(kept string) bool { return sameFile(path, kept) }) {
		return exit.Usagef("writing %s would destroy the config, ledger or evidence; name another file", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return exit.Usagef("cannot write %s: %v", path, err)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
