package sources

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/iter"
)

// Tree is the content of some files at one moment: those of a folder, or those that rules take.
type Tree struct {
	Hash   string
	reader *Reader
	dir    string // from which the files are named
	rules  []Rule // nil for all of dir
	names  []string
	files  []file // one for each name
}

// Folder hashes the files under dir that git does not ignore.
func (r *Reader) Folder(dir string) (*Tree, error) {
	tree := &Tree{reader: r, dir: dir}
	return tree, tree.read(dir)
}

func (t *Tree) list(r *Reader) ([]string, []file, error) {
	var names []string
	var parts map[string]func(string, []byte) []byte
	var err error
	if t.rules == nil {
		names, err = r.list(t.dir)
	} else {
		names, parts, err = r.choose(t.rules)
	}
	listed := make([]file, len(names))
	for i, name := range names {
		listed[i] = file{path: filepath.Join(t.dir, name), part: parts[name], withMode: t.rules != nil}
	}
	return names, listed, err
}

func (t *Tree) read(id string) error {
	loading := make(chan []knownHash, 1)
	go func() { loading <- t.reader.loadHashes(id) }()
	names, listed, err := t.list(t.reader)
	if err != nil {
		return err
	}
	known := <-loading
	for _, k := range known {
		if at, found := slices.BinarySearch(names, k.Name); found && listed[at].part == nil {
			listed[at].hash, listed[at].stamp = k.Hash, k.Stamp
		}
	}
	if listed, err = iter.MapErr(listed, func(f *file) (file, error) { return f.reread(t.reader.LeaveOut) }); err != nil {
		return err
	}
	sum, now := sha256.New(), make([]knownHash, 0, len(listed))
	for i, f := range listed {
		if f.stamp != (stamp{}) && f.part == nil {
			now = append(now, knownHash{names[i], f.hash, f.stamp})
		}
		if f.hash != "" {
			t.names, t.files = append(t.names, names[i]), append(t.files, f)
			fmt.Fprintf(sum, "%s\x00%s\x00", names[i], f.hash)
		}
	}
	if t.Hash = short(sum.Sum(nil)); !slices.Equal(now, known) {
		t.reader.saveHashes(id, now)
	}
	return nil
}

// Edited names a file that has changed, appeared or gone since the tree was read, or gives "".
func (t *Tree) Edited() string {
	for i, f := range t.files {
		if f.changed(nil) {
			return t.names[i]
		}
	}
	names, listed, _ := t.list(t.reader.afresh())
	for i, name := range names {
		if _, known := slices.BinarySearch(t.names, name); !known && listed[i].changed(t.reader.LeaveOut) {
			return name
		}
	}
	return ""
}

// Paths gives each file's path.
func (t *Tree) Paths() []string {
	paths := make([]string, len(t.files))
	for i, f := range t.files {
		paths[i] = f.path
	}
	return paths
}

// Outline hashes what outline makes of each file, and where each link leads.
func (t *Tree) Outline(outline func(name string, read func() []byte) []byte) string {
	sum := sha256.New()
	for i, f := range t.files {
		var wasRead bool
		part := outline(t.names[i], func() []byte {
			content, _ := os.ReadFile(f.path) // one that has just gone has none
			wasRead = true
			return content
		})
		if f.isLink() {
			part, wasRead = []byte(f.hash), true
		}
		if wasRead {
			fmt.Fprintf(sum, "%q %d %s", t.names[i], len(part), part)
		}
	}
	return short(sum.Sum(nil))
}

// Manifest holds each file's hash, by its name.
type Manifest = map[string]string

// Manifest gives each file's hash.
func (t *Tree) Manifest() Manifest {
	manifest := make(Manifest, len(t.files))
	for i, f := range t.files {
		manifest[t.names[i]] = f.hash
	}
	return manifest
}

// Changed names the files that were added, changed or removed between two manifests.
func Changed(then, now Manifest) []string {
	changed := map[string]bool{}
	for _, manifest := range []Manifest{then, now} {
		for name := range manifest {
			if then[name] != now[name] {
				changed[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(changed))
}
