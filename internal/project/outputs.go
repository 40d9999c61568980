package project

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
)

// reportMark starts confrun's JUnit, HTML and JSON files, so that any checkout knows them.
var reportMark = regexp.MustCompile(`<!-- written by confrun -->|<meta name="generator" content="confrun">|^\{\s*"version": ?\d+,\s*"generator": ?"confrun"`)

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
	for _, output := range p.ownOutputs() {
		ours = append(ours, p.Plan.Path(output))
	}
	// A kill can leave the temporary file of an atomic write beside its target.
	temporary := func(path, target string) bool {
		digits, found := strings.CutPrefix(path, filepath.Join(filepath.Dir(target), "."+filepath.Base(target)))
		return found && strings.Trim(digits, "0123456789") == ""
	}
	redirected := redirectedOutput()
	return func(path string) bool {
		if slices.Contains(ours, path) || strings.HasSuffix(path, plan.EvidenceSuffix) || isOurReport(path) {
			return true
		}
		if filepath.Base(path)[0] == '.' && slices.ContainsFunc(ours, func(target string) bool { return temporary(path, target) }) {
			return true
		}
		if stem, isMarkdown := strings.CutSuffix(path, ".md"); isMarkdown {
			if _, err := os.Stat(stem + plan.EvidenceSuffix); err == nil {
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

// ownOutputs lists the files that confrun has written here. One that git tracks needs confrun's mark, or it may
// be a file of the user's to which the shell once added.
func (p *Project) ownOutputs() []string {
	return slices.DeleteFunc(p.Store.Outputs(), func(output string) bool { return p.tracked()[output] && !hasMark(p.Plan.Path(output)) })
}

// trackedFiles names what git tracks in the whole repository, relative to root.
func trackedFiles(root string) map[string]bool {
	names, _ := exec.CommandContext(context.Background(), "git", "-C", root, "ls-files", "-z", "--", ":/").Output()
	tracked := map[string]bool{}
	for name := range strings.SplitSeq(string(names), "\x00") {
		tracked[name] = true
	}
	return tracked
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

// NoteOutput remembers that confrun writes a file, so that it is no source while it is untracked. Call it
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

func isOurReport(path string) bool {
	return slices.Contains([]string{".xml", ".junit", ".html", ".htm", ".json"}, filepath.Ext(path)) && hasMark(path)
}

func hasMark(path string) bool {
	const head = 200
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, head))
	return reportMark.Match(start)
}

// noteRedirection covers commands that never read the sources, such as `confrun logs > log.txt`, on
// systems that can name the file.
func (p *Project) noteRedirection() {
	target, _ := os.Readlink("/proc/self/fd/1")
	root, _ := filepath.EvalSymlinks(p.Plan.Root)
	if within, err := filepath.Rel(root, target); err == nil && filepath.IsLocal(within) {
		_ = p.Store.NoteOutput(filepath.ToSlash(within))
	}
}
