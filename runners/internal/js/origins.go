package js

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
)

// build is a file or folder that git ignores, and from which tests loaded code.
type build struct {
	*outputs
	root   string
	loaded []string
}

// origins says what a build was made from.
type origins struct {
	folders  []string            // of sources
	sources  []string            // those files that it is, or may be, made from
	of       map[string][]string // the sources of each loaded file, where they are known
	embedded map[string]string   // what source maps say that a source held
}

var (
	code      = regexp.MustCompile(`\.(?:[cm]?[jt]sx?|coffee|vue|svelte)$`)
	script    = regexp.MustCompile(`\.[cm]?[jt]sx?$`)
	notBuilt  = regexp.MustCompile(`(?:^|/)(?:\.|(?:__\w+__|tests?|specs?|e2e|fixtures|docs|examples?|benchmarks?)/)|[.-](?:test|spec|bench|stories|config)\.\w+$|\.(?:md|txt|snap)$`)
	generated = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:gen|generated|codegen|cache|te?mp|vendor)(?:$|[^a-z])`)
)

// origins goes by source maps, then by files of the same name, and then by the package's entry points. It finds no
// sources for a file that something else generated.
func (b *build) origins() origins {
	pkg, found := files.FindAbove(filepath.Dir(b.root), "package.json")
	if !found || !b.Holds(pkg) {
		pkg = b.Top
	}
	name, _ := files.Within(pkg, b.root)
	isFolder, isGenerated := b.loaded[0] != b.root, generated.MatchString(name)
	o, byStem := origins{of: map[string][]string{}, embedded: map[string]string{}}, map[string]string{}
	for _, path := range b.beneath(pkg) {
		if code.MatchString(path) && !strings.HasSuffix(path, ".d.ts") {
			byStem[stem(path)] = path
		}
	}
	for _, path := range b.loaded {
		sources := b.mappedSources(path, o.embedded)
		if twin := b.twin(pkg, path, byStem); sources == nil && twin != "" && (!isGenerated || !isFolder) {
			sources = []string{twin}
		}
		o.of[path], o.sources = sources, append(o.sources, sources...)
		for _, source := range sources {
			if folder := sourceFolder(pkg, source); isFolder && !isGenerated && !slices.Contains(o.folders, folder) {
				o.folders = append(o.folders, folder)
			}
		}
	}
	if src := filepath.Join(pkg, "src"); o.sources == nil && !isGenerated && b.listed[src] && !strings.HasPrefix(name, "src/") &&
		(readManifest(pkg).enters(name) || name == "dist" || name == "build") {
		o.folders = []string{src}
	}
	for _, folder := range o.folders {
		for _, path := range b.beneath(folder) {
			name := path[len(folder)+1:]
			if !notBuilt.MatchString(name) && (folder != pkg || code.MatchString(name)) {
				o.sources = append(o.sources, path)
			}
		}
	}
	o.sources = slices.Compact(slices.Sorted(slices.Values(o.sources)))
	return o
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// twin finds src/a/b.ts for dist/a/b.js or dist/cjs/a/b.js, and a/b.ts for a/b.js.
func (b *build) twin(pkg, path string, byStem map[string]string) string {
	if path == b.root {
		return byStem[stem(path)]
	}
	name, _ := files.Within(b.root, stem(path))
	for more := true; more; _, name, more = strings.Cut(name, "/") {
		for _, folder := range []string{"src", "source", "sources", "lib", "ts", "."} {
			if source := byStem[filepath.Join(pkg, folder, name)]; source != "" {
				return source
			}
		}
	}
	return ""
}

// sourceFolder gives the topmost folder within the package that holds a source, as src is. For a source at the top
// of the package, that is the package.
func sourceFolder(pkg, source string) string {
	if own, found := files.FindAbove(source, "package.json"); found {
		pkg = own
	}
	if name, inside := files.Within(pkg, source); inside && strings.Contains(name, "/") {
		first, _, _ := strings.Cut(name, "/")
		return filepath.Join(pkg, first)
	}
	return filepath.Dir(source)
}

var mapComment = regexp.MustCompile(`//# sourceMappingURL=(data:[^,\s]*base64,)?(\S+)\s*$`)

// mappedSources gives the tree's files that a source map names. It adds to embedded those whose content the map holds.
func (b *build) mappedSources(path string, embedded map[string]string) (sources []string) {
	content, _ := os.ReadFile(path)
	comment := mapComment.FindSubmatch(content[max(0, strings.LastIndex(string(content), "//# sourceMappingURL=")):])
	if comment == nil {
		return nil
	}
	data, _ := base64.StdEncoding.DecodeString(string(comment[2]))
	if comment[1] == nil {
		path = files.Resolve(filepath.Dir(path), string(comment[2]))
		data, _ = os.ReadFile(path)
	}
	var sourceMap struct {
		SourceRoot     string
		Sources        []string
		SourcesContent []string
	}
	_ = json.Unmarshal(data, &sourceMap) // a map that cannot be read names nothing
	for i, name := range sourceMap.Sources {
		if source := files.Resolve(filepath.Dir(path), filepath.Join(sourceMap.SourceRoot, name)); b.listed[source] && files.IsRegular(source) {
			sources = append(sources, source)
			// The map of a component file, such as Vue's, may hold only its script.
			if i < len(sourceMap.SourcesContent) && sourceMap.SourcesContent[i] != "" && script.MatchString(source) {
				embedded[source] = sourceMap.SourcesContent[i]
			}
		}
	}
	return sources
}
