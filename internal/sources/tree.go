package sources

import (
	"crypto/sha256"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"
)

// tree is the content, at one moment, of the files that some rules take.
type tree struct {
	hash    string
	rules   []rule
	entries []entry // sorted by name
}

// entry is what counts of one file.
type entry struct {
	*file
	hash     string
	nameOnly bool
}

func (e entry) isLink() bool { return strings.HasPrefix(e.hash, linkMark) }

// read hashes the files that the rules take.
func (r *reader) read(rules []rule) (*tree, error) {
	taken, err := r.choose(rules)
	if err != nil {
		return nil, err
	}
	sorted := slices.SortedFunc(maps.Keys(taken), func(a, b *file) int { return strings.Compare(a.name, b.name) })
	entries, err := iter.MapErr(sorted, func(f **file) (entry, error) { return r.entryFor(*f, taken[*f]) })
	if err != nil {
		return nil, err
	}
	r.hashes.save()
	t := &tree{rules: rules, entries: slices.DeleteFunc(entries, func(e entry) bool { return e.hash == "" })}
	t.hash = t.hashFrom("")
	return t, nil
}

func (r *reader) entryFor(f *file, by *rule) (entry, error) {
	err := r.look(f)
	e := entry{file: f, hash: f.seen.Hash, nameOnly: by.nameOnly}
	switch {
	case err != nil || e.hash == "":
	case by.nameOnly:
		e.hash = "present"
	case by.part != nil && !e.isLink():
		var content []byte
		content, err = r.content(f.path)
		sum := sha256.Sum256(by.part(f.name, content))
		e.hash = short(sum[:])
	}
	return e, err
}

// hashFrom hashes the files by their names without a prefix.
func (t *tree) hashFrom(prefix string) string {
	sum := sha256.New()
	for _, e := range t.entries {
		_, _ = io.WriteString(sum, strings.TrimPrefix(e.name, prefix)+"\x00"+e.hash+"\x00")
	}
	return short(sum.Sum(nil))
}

func (t *tree) has(name string) bool {
	_, found := slices.BinarySearchFunc(t.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	return found
}

func (t *tree) paths() []string {
	paths := make([]string, len(t.entries))
	for i, e := range t.entries {
		paths[i] = e.path
	}
	return paths
}

// manifest holds each file's hash, by its name from the config's folder.
type manifest = map[string]string

func (t *tree) manifest() manifest {
	hashes := make(manifest, len(t.entries))
	for _, e := range t.entries {
		hashes[e.name] = e.hash
	}
	return hashes
}
