package js

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/decode"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
)

// staleness says why the build was not made from today's sources, or gives "". Times decide only on a build that was not
// seen before. From then on content does, so that switching branches there and back asks for no new build.
func (b *build) staleness(ctx context.Context, o origins) string {
	if reason := b.orphan(ctx, o); reason != "" || len(o.sources) == 0 {
		return reason
	}
	built, confirmed := b.lastBuilt(o), b.isConfirmed()
	history := b.sightings()
	var seen sighting
	if last := len(history) - 1; last >= 0 && history[last].Built.Equal(built.changed) && !confirmed {
		history, seen = history[:last], history[last]
	} else {
		seen = sighting{Built: built.changed, Output: b.contentDigest(), Digests: map[string]string{}}
		if !confirmed && !b.isFromOwnBuild(built) {
			if reason := cmp.Or(b.disownedByItsMaps(o), b.seenWithOtherSources(seen.Output, history)); reason != "" {
				return reason
			}
		}
	}
	if source := seen.changedSource(); source != "" {
		return b.Name(source) + " has changed since it was built"
	}
	known := len(seen.Digests)
	for _, source := range o.sources {
		if _, isKnown := seen.Digests[source]; isKnown {
			continue
		}
		isCopied := func(path string) bool { return slices.Contains(o.of[path], source) && sameContent(path, source) }
		if !confirmed && timesOf(source).after(built) && !slices.ContainsFunc(b.loaded, isCopied) {
			return b.Name(source) + " has changed since it was built"
		}
		seen.Digests[source] = digest(source)
	}
	if len(seen.Digests) > known {
		b.remember(append(history, seen))
	}
	return ""
}

// disownedByItsMaps finds a source that differs from the copy of it in a source map.
func (b *build) disownedByItsMaps(o origins) string {
	for _, source := range slices.Sorted(maps.Keys(o.embedded)) {
		content, _ := os.ReadFile(source)
		if plainText(string(content)) != plainText(o.embedded[source]) {
			return "its source map holds another " + b.Name(source)
		}
	}
	return ""
}

// plainText leaves out what compilers and checkouts change on their own.
func plainText(content string) string {
	text, _ := io.ReadAll(decode.Text(strings.NewReader(content))) // what cannot be decoded differs
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// seenWithOtherSources knows an old build that was copied in with new times. A new build that came out the same looks
// no different, so only the transport's own `build` can vouch for that.
func (b *build) seenWithOtherSources(output string, history []sighting) (reason string) {
	for _, earlier := range history {
		if earlier.Output != output {
			continue
		}
		source := earlier.changedSource()
		if source == "" {
			return ""
		}
		reason = "it is byte for byte what it was before " + b.Name(source) + " changed"
	}
	return reason
}

// formerSources gives the places where the source of a loaded file could have been until after it was built.
func (b *build) formerSources(path string, folders []string) (former []string) {
	name := strings.TrimPrefix(strings.TrimPrefix(path, filepath.Dir(b.root)+"/"), filepath.Base(b.root)+"/")
	for more := true; more; _, name, more = strings.Cut(name, "/") {
		for _, folder := range folders {
			source := filepath.Join(folder, stem(name))
			if holder, _ := files.FindAbove(filepath.Dir(source), "."); !timesOf(holder).changed.After(timesOf(path).changed) {
				continue
			}
			for _, extension := range []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"} {
				if !files.IsRegular(source + extension) {
					former = append(former, source+extension)
				}
			}
		}
	}
	return former
}

// orphan finds a loaded file whose source was deleted. Most builds leave such a file in place.
func (b *build) orphan(ctx context.Context, o origins) string {
	folders := o.folders
	if b.loaded[0] == b.root {
		folders = []string{filepath.Dir(b.root)}
	} else if folders == nil && !generated.MatchString(filepath.Base(b.root)) {
		folders = []string{filepath.Join(filepath.Dir(b.root), "src")}
	}
	var former []string
	for _, path := range b.loaded {
		if o.of[path] == nil {
			former = append(former, b.formerSources(path, folders)...)
		}
	}
	for batch := range slices.Chunk(former, 500) {
		deleted := git.Files(ctx, b.Top, append([]string{"--with-tree=HEAD", "--"}, batch...)...)
		if len(deleted) == 0 {
			deleted = git.Files(ctx, b.Top, append([]string{"--"}, batch...)...) // there may be no commit yet
		}
		if len(deleted) == 0 {
			deleted = b.deletedSinceBuild(ctx, batch)
		}
		if len(deleted) > 0 {
			return "it holds what was built from " + deleted[0] + ", which is gone"
		}
	}
	return ""
}

// deletedSinceBuild asks git's history, back to the oldest of the loaded files.
func (b *build) deletedSinceBuild(ctx context.Context, paths []string) []string {
	oldest := time.Now()
	for _, path := range b.loaded {
		if written := timesOf(path).written; written.Before(oldest) {
			oldest = written
		}
	}
	const slack = 30 * 24 * time.Hour // a commit may be pulled long after it was made
	names, _ := git.Output(ctx, b.Top, append([]string{
		"log", "-1", "--no-renames", "--diff-filter=D", "--name-only", "--format=", "--since=" + oldest.Add(-slack).Format(time.RFC3339), "--",
	}, paths...)...)
	return strings.FieldsFunc(names, func(r rune) bool { return r == '\n' })
}

// times are when a file's content was written, which mv and tar keep, and when it was last changed or moved, which they cannot.
type times struct{ written, changed time.Time }

func timesOf(path string) times {
	info, err := os.Stat(path)
	if err != nil {
		return times{}
	}
	changed, _ := files.Touched(info)
	return times{info.ModTime(), changed}
}

// after allows for a build that copies files with their times, and for a source that is dated in the future.
func (t times) after(built times) bool {
	return t.changed.After(built.changed) || t.written.After(built.written) && !t.written.After(t.changed)
}

// lastBuilt gives the times of the newest output, since an incremental build rewrites only some. Formats such as dist/cjs
// and dist/esm may be built apart, so each one that was loaded goes by its own, and the oldest decides.
func (b *build) lastBuilt(o origins) (oldest times) {
	type format struct{ folder, extension string }
	formats := map[format]bool{}
	for _, path := range b.loaded {
		f := format{b.root, filepath.Ext(path)}
		if first, _, isFolder := strings.Cut(strings.TrimPrefix(path, b.root+"/"), "/"); isFolder && first != "" &&
			!slices.ContainsFunc(o.folders, func(folder string) bool { return b.listed[filepath.Join(folder, first)] }) {
			f.folder = filepath.Join(b.root, first)
		}
		formats[f] = true
	}
	for f := range formats {
		if newest := b.newest(f.folder, f.extension); oldest.changed.IsZero() || newest.changed.Before(oldest.changed) {
			oldest = newest
		}
	}
	return oldest
}

// newest takes the word of the transport's own `build` for what it restored from a cache with an old time.
func (b *build) newest(folder, extension string) (latest times) {
	add := func(t times) {
		if b.isFromOwnBuild(t) {
			t.written = t.changed
		}
		if t.written.After(latest.written) {
			latest.written = t.written
		}
		if t.changed.After(latest.changed) {
			latest.changed = t.changed
		}
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // it goes on past what it cannot read
		if err == nil && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if filepath.Ext(path) == extension || filepath.Ext(path) == ".tsbuildinfo" {
			add(timesOf(path))
		}
		return nil
	})
	return latest
}

func (b *build) isFromOwnBuild(t times) bool {
	return !b.buildStarted.IsZero() && t.changed.After(b.buildStarted)
}

// isConfirmed reports whether tsc, in the transport's own `build`, has held the outputs against changed sources. If it
// finds them right, it renews only its own record.
func (b *build) isConfirmed() bool {
	beside := filepath.Dir(b.root)
	names, _ := fs.Glob(os.DirFS(beside), "*.tsbuildinfo")
	return slices.ContainsFunc(names, func(name string) bool { return b.isFromOwnBuild(timesOf(filepath.Join(beside, name))) })
}
