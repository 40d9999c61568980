package sources

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
)

var (
	// quotedPath matches a text in quotes or between tags, with any that follow it as further arguments, as those of a Join do.
	quotedPath = regexp.MustCompile("[\"'`>][^\\s\"'`<>]+(?:[\"'`]\\s*[,/]\\s*[\"'`][^\\s\"'`<>]+)*[\"'`<]")
	joint      = regexp.MustCompile("[\"'`]\\s*[,/]\\s*[\"'`]")
	// origin is a variable or a flag before a path: ${basedir}/, $(Root), $rootDir/, --config=.
	origin = regexp.MustCompile(`^(?:.*[})=]|\$\w+)`)
)

// Mentions gives the other files and folders that the tree's files, or the words, name by a relative path. No toolchain
// knows that a test or a script reads those. A path starts at its file's folder or at one of the workplaces.
// Files with the understood names are passed over, and so is prose.
func (t *Tree) Mentions(words, workplaces, understood []string) []string {
	const largest = 1 << 20
	byFolder, all := map[string]map[string]bool{}, pathsIn(words)
	for i, f := range t.files {
		if name := t.names[i]; path.Ext(name) != ".md" && !slices.Contains(understood, path.Base(name)) {
			if content, _ := files.Head(f.path, largest); !bytes.Contains(content, []byte{0}) {
				paths := pathsIn(quotedIn(content))
				maps.Copy(paths, byFolder[path.Dir(name)])
				maps.Copy(all, paths)
				byFolder[path.Dir(name)] = paths
			}
		}
	}
	for _, dir := range workplaces {
		byFolder[dir] = all
	}
	found := map[string]bool{}
	for dir, paths := range byFolder {
		for mentioned := range paths {
			name := t.reader.nameOf(dir, mentioned)
			// A folder above is most often a way to somewhere else, and would take everything.
			if _, isAbove := files.Within(files.Resolve(t.dir, name), files.Resolve(t.dir, dir)); !isAbove && t.reader.Lists(name) {
				found[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func quotedIn(content []byte) (texts []string) {
	for _, match := range quotedPath.FindAll(content, -1) {
		pieces := joint.Split(string(match[1:len(match)-1]), -1)
		texts = append(append(texts, pieces...), strings.Join(pieces, "/"))
	}
	return texts
}

// pathsIn keeps the texts that could be paths, each as far as its first wildcard.
func pathsIn(texts []string) map[string]bool {
	const longestPath = 500
	paths := map[string]bool{}
	for _, text := range texts {
		if len(text) > longestPath || !strings.ContainsAny(text, `./\`) {
			continue
		}
		text = origin.ReplaceAllString(strings.ReplaceAll(text, `\`, "/"), "")
		if wild := strings.IndexAny(text, "*%"); wild >= 0 {
			text = path.Dir(text[:wild])
		}
		paths[strings.TrimLeft(text, "/")] = true
	}
	return paths
}

// Listing changes when a file of the repository comes or goes.
func (r *Reader) Listing() string {
	names, _ := r.list(r.Top()) // reading a tree reports an error
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return short(sum[:])
}
