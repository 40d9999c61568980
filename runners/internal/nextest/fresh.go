package nextest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// artifact is one of Cargo's messages: on a crate that it compiled or found fresh, or on a build script's run.
type artifact struct {
	Reason     string
	Package    string `json:"package_id"`
	Manifest   string `json:"manifest_path"`
	Target     target
	Filenames  []string
	Executable string
	Fresh      bool
	OutDir     string `json:"out_dir"`
}

// compile builds the tests, and gives the messages on local packages. Cargo goes by the times of files, and so misses one
// that an older file replaced. Each crate therefore gets a stamp of the content that it was compiled from, and one that
// Cargo calls fresh is compiled again unless its stamp agrees.
func (b *built) compile(ctx context.Context, log *os.File) ([]artifact, error) {
	argv := slices.Concat([]string{"cargo", "test", "--no-run", "--message-format=json-render-diagnostics"},
		b.args.packages, b.args.targets, b.args.features, b.args.compiling)
	settled := map[string]bool{} // by the list of a crate's sources
	for {
		started := time.Now()
		documents, failure := b.cargo(ctx, log, argv...) // a stale crate may be the very reason for a failure
		artifacts := localArtifacts(documents)
		again := false
		for _, c := range b.crates(ctx, artifacts) {
			var err error
			switch stamp := c.stamp(); {
			case !c.fresh && !files.TouchedSince(started, c.sources):
				err = files.ReplaceLightly(c.stampFile(), stamp)
			case c.fresh && !settled[c.list] && !c.hasStamp(stamp):
				fmt.Fprintf(log, "confrun: compiling %s again, since it is not known to be made from today's sources\n", c.name)
				again, err = true, c.discard()
			}
			if settled[c.list] = true; err != nil {
				return nil, fmt.Errorf("cannot keep Cargo's target folder up to date: %w", err)
			}
		}
		if !again {
			return artifacts, failure
		}
	}
}

func localArtifacts(documents [][]byte) (artifacts []artifact) {
	for _, document := range documents {
		var made artifact
		if json.Unmarshal(document, &made) == nil && strings.Contains(made.Package, "path+file:") {
			artifacts = append(artifacts, made)
		}
	}
	return artifacts
}

// crate is one run of the compiler.
type crate struct {
	name    string
	fresh   bool
	list    string // the file in which the compiler lists its outputs and sources
	outputs []string
	sources []string // without those that build scripts generate
}

func (b *built) crates(ctx context.Context, artifacts []artifact) (crates []crate) {
	var folders, generated []string
	for _, made := range artifacts {
		for _, name := range made.Filenames {
			folders = append(folders, filepath.Dir(name), filepath.Join(filepath.Dir(name), "deps"))
		}
		if made.OutDir != "" {
			generated = append(generated, made.OutDir+string(filepath.Separator))
		}
	}
	lists := listsIn(slices.Compact(slices.Sorted(slices.Values(folders))))
	for _, made := range artifacts {
		if made.Reason != "compiler-artifact" {
			continue
		}
		for _, list := range lists[strings.ReplaceAll(made.Target.Name, "-", "_")] {
			c := crate{name: made.Target.Name, fresh: made.Fresh, list: list}
			if !c.isListOf(made) {
				continue
			}
			c.read(b.workspace.Root)
			c.outputs = append(c.outputs, made.Filenames...)
			if slices.Contains(made.Target.Kind, "custom-build") {
				c.sources = append(c.sources, b.scriptInputs(ctx, made, artifacts)...)
			}
			c.sources = slices.DeleteFunc(c.sources, func(path string) bool {
				return slices.ContainsFunc(generated, func(folder string) bool { return strings.HasPrefix(path, folder) })
			})
			crates = append(crates, c)
		}
	}
	return crates
}

// listsIn gives the compiler's lists, which are named CRATE-HASH.d, by crate.
func listsIn(folders []string) map[string][]string {
	lists := map[string][]string{}
	for _, folder := range folders {
		names, _ := fs.Glob(os.DirFS(folder), "*-*.d")
		for _, name := range names {
			crate := name[:strings.LastIndexByte(name, '-')]
			lists[crate] = append(lists[crate], filepath.Join(folder, name))
		}
	}
	return lists
}

// isListOf knows an output by its name. Cargo links or copies a program to a name with no hash, and keeps its size and time.
func (c *crate) isListOf(made artifact) bool {
	program := strings.TrimSuffix(c.list, ".d")
	own, absent := os.Stat(program)
	return slices.ContainsFunc(made.Filenames, func(name string) bool {
		if strings.Contains(filepath.Base(name), filepath.Base(program)) {
			return true
		}
		info, err := os.Stat(name)
		return absent == nil && err == nil && info.Size() == own.Size() && info.ModTime().Equal(own.ModTime())
	})
}

// read takes the list's rules for make: one for each output, and an empty one for each source.
func (c *crate) read(workspaceRoot string) {
	rules, _ := os.ReadFile(c.list)
	for line := range strings.SplitSeq(string(rules), "\n") {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if source, is := strings.CutSuffix(line, ":"); is {
			c.sources = append(c.sources, files.Resolve(workspaceRoot, strings.ReplaceAll(source, `\ `, " ")))
		} else if output, _, is := strings.Cut(line, ": "); is && !strings.HasSuffix(output, ".d") {
			c.outputs = append(c.outputs, filepath.Join(filepath.Dir(c.list), filepath.Base(output)))
		}
	}
}

var rerunLine = regexp.MustCompile(`(?m)^cargo::?rerun-if-(changed|env-changed)=(.*)$`)

// scriptInputs gives the files for which Cargo runs a build script again: those that it names, or else its whole package.
func (b *built) scriptInputs(ctx context.Context, script artifact, artifacts []artifact) (paths []string) {
	tree, dir := driverkit.TreeOf(b.suite), filepath.Dir(script.Manifest)
	for _, run := range artifacts {
		if run.Package != script.Package || run.OutDir == "" {
			continue
		}
		printed, _ := os.ReadFile(filepath.Join(filepath.Dir(run.OutDir), "output"))
		named := rerunLine.FindAllStringSubmatch(string(printed), -1)
		if named == nil {
			return tree.Files(ctx, dir)
		}
		for _, line := range named {
			switch path := files.Resolve(dir, line[2]); {
			case line[1] != "changed":
			case files.IsRegular(path):
				paths = append(paths, path)
			case tree.Holds(files.Real(path)):
				paths = append(paths, tree.Files(ctx, path)...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// stamp holds the time of the list too, since the user's own cargo compiles without renewing it.
func (c *crate) stamp() []byte {
	sum := sha256.New()
	for _, path := range c.sources {
		var size int64
		if file, err := os.Open(path); err == nil {
			size, _ = io.Copy(sum, file)
			file.Close()
		}
		fmt.Fprintln(sum, filepath.Base(path), size)
	}
	return fmt.Appendf(nil, "%d %x\n", writtenAt(c.list).UnixNano(), sum.Sum(nil))
}

func (c *crate) stampFile() string { return strings.TrimSuffix(c.list, ".d") + ".confrun" }

func (c *crate) hasStamp(stamp []byte) bool {
	kept, _ := os.ReadFile(c.stampFile())
	return slices.Equal(kept, stamp)
}

// discard makes Cargo compile the crate and those that use it. Their incremental caches stay.
func (c *crate) discard() (err error) {
	for _, path := range c.outputs {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}
