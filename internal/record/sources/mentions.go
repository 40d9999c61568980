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
	// spacedPath matches a path with blanks, which only its start tells from prose.
	spacedPath = regexp.MustCompile(`"\.\.?/[^"\n]* [^"\n]*"`)
	// remark matches a line of a comment, unless it has a directive such as #include.
	remark = regexp.MustCompile(`(?m)^[ \t]*(?://|\*) [^#\n]*$`)
	joint  = regexp.MustCompile("[\"'`]\\s*[,/]\\s*[\"'`]")
	// origin is a variable, a flag or a scheme before a path: ${basedir}/, $(Root), $rootDir/, --config=, file:.
	origin = regexp.MustCompile(`^(?:.*[})=]|\$\w+|file(?:system)?:)`)
)

// Mentions gives the other files and folders that the tree's files, or the words, name by a relative path. No toolchain
// knows that a test or a script reads those. A path starts at its file's folder or at one of the workplaces.
// Files with the understood names are passed over, and so is prose.
func (t *Tree) Mentions(words, workplaces, understood []string) []string {
	byFolder, all := map[string]map[string]bool{}, pathsIn(words)
	for i, f := range t.files {
		if name := t.names[i]; path.Ext(name) != ".md" && !slices.Contains(understood, path.Base(name)) {
			if byFolder[path.Dir(name)] == nil {
				byFolder[path.Dir(name)] = map[string]bool{}
			}
			paths := t.reader.mentionedIn(name, f.path)
			maps.Copy(byFolder[path.Dir(name)], paths)
			maps.Copy(all, paths)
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

// mentionedIn gives the texts of a file that could be paths. It reads each file once.
func (r *Reader) mentionedIn(name, file string) map[string]bool {
	const largest = 1 << 20
	if paths, known := r.mentioned.Load(name); known {
		return paths.(map[string]bool)
	}
	var texts []string
	if content, _ := files.Head(file, largest); !bytes.Contains(content, []byte{0}) {
		texts = quotedIn(remark.ReplaceAll(content, nil))
	}
	paths := pathsIn(texts)
	for _, word := range texts {
		// A bare word counts if it names data beside the file. Code there is another driver's more often than not.
		if !strings.ContainsAny(word, `./\`) {
			beneath, _, _ := r.under(path.Join(path.Dir(name), word))
			if len(beneath) > 0 && !slices.ContainsFunc(beneath, func(other string) bool { return path.Ext(other) == path.Ext(name) }) {
				paths[word] = true
			}
		}
	}
	r.mentioned.Store(name, paths)
	return paths
}

func quotedIn(content []byte) (texts []string) {
	for _, match := range append(quotedPath.FindAll(content, -1), spacedPath.FindAll(content, -1)...) {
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
