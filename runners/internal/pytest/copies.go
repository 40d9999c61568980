package pytest

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// project is the Python code of a tree. It tells where tests have read a copy of that code.
type project struct {
	driverkit.Tree
	own           map[string]bool     // the tree's files
	roots         map[string][]string // by a top-level package or module, the folders from which it could be imported
	distributions []string            // the names under which the tree's code would be installed, normalised
}

var (
	manifests    = []string{"pyproject.toml", "setup.cfg", "setup.py"}
	declaredName = regexp.MustCompile(`\bname\s*=\s*["']?([\w.-]+)`)
	punctuation  = regexp.MustCompile(`[-_.]+`)
	siteFolder   = regexp.MustCompile(`^.*/(?:site|dist)-packages/`)
)

func normalised(distribution string) string {
	return strings.ToLower(punctuation.ReplaceAllString(distribution, "_"))
}

func readProject(ctx context.Context, s driver.Suite) project {
	p := project{Tree: driverkit.TreeOf(s), own: map[string]bool{}, roots: map[string][]string{}}
	paths := p.Files(ctx, p.Top)
	isRoot := map[string]bool{}
	addRoots := func(dir string) {
		for _, layout := range []string{".", "src", "lib", "python"} {
			isRoot[filepath.Join(dir, layout)] = true
		}
	}
	addRoots(p.Top)
	addRoots(files.Real(driverkit.Dir(s)))
	for _, path := range paths {
		p.own[path] = true
		if slices.Contains(manifests, filepath.Base(path)) {
			addRoots(filepath.Dir(path))
			manifest, _ := os.ReadFile(path)
			for _, name := range declaredName.FindAllSubmatch(manifest, -1) {
				p.distributions = append(p.distributions, normalised(string(name[1])))
			}
		}
	}
	for _, path := range paths {
		for below := path; filepath.Ext(path) == ".py" && len(below) > len(p.Top); below = filepath.Dir(below) {
			root, name := filepath.Dir(below), filepath.Base(below)
			if isRoot[root] && !p.own[filepath.Join(root, "__init__.py")] && !slices.Contains(p.roots[name], root) {
				p.roots[name] = append(p.roots[name], root)
			}
		}
	}
	return p
}

// copied is a top-level package or module of the tree's that was imported from elsewhere.
type copied struct {
	from, name string
}

// compare gives a Report's OtherCode, and the tree's files for which a copy was read.
func (p project) compare(ctx context.Context, read []string) (otherCode string, originals []string) {
	byCopy := map[copied][]string{}
	var copies []copied
	for _, path := range read {
		for _, source := range p.extensionSources(path) {
			if originals = append(originals, source); changedAt(source).After(changedAt(path)) {
				otherCode = fmt.Sprintf("the tests imported %s, and %s has changed since it was compiled: build the extension again", p.Name(path), p.Name(source))
			}
		}
		if c, found := p.copyHolding(path); found {
			if byCopy[c] == nil {
				copies = append(copies, c)
			}
			byCopy[c] = append(byCopy[c], strings.TrimPrefix(path, c.from))
		}
	}
	for _, c := range copies {
		names := byCopy[c]
		root, found := p.originalOf(c, names)
		if !found {
			continue
		}
		for _, name := range names {
			originals = append(originals, filepath.Join(root, name))
		}
		if name := p.firstDifference(ctx, c, root, names); name != "" && otherCode == "" {
			otherCode = fmt.Sprintf("the tests imported %s from %s, where it differs from %s: install this checkout, as with `pip install -e`, or put %s on PYTHONPATH in the transport's `env`",
				c.name, filepath.Clean(c.from), p.Name(filepath.Join(root, name)), p.Name(root))
		}
	}
	return otherCode, originals
}

// extensionSources gives the tree's files beside a compiled extension that have its name, or where a package of the tree has
// none, its Rust code. It gives none if git lists the extension too.
func (p project) extensionSources(path string) (sources []string) {
	if filepath.Ext(path) != ".so" || p.InGit && p.own[path] {
		return nil
	}
	module, _, _ := strings.Cut(filepath.Base(path), ".")
	for _, language := range []string{".pyx", ".pxd", ".py", ".c", ".cc", ".cpp"} {
		if source := filepath.Join(filepath.Dir(path), module+language); p.own[source] {
			sources = append(sources, source)
		}
	}
	if sources != nil || !p.own[filepath.Join(filepath.Dir(path), "__init__.py")] {
		return sources
	}
	for file := range p.own {
		if filepath.Ext(file) == ".rs" && strings.Contains(file, "/src/") {
			sources = append(sources, file)
		}
	}
	slices.Sort(sources)
	return sources
}

func changedAt(path string) (changed time.Time) {
	if info, err := os.Stat(path); err == nil {
		changed, _ = files.Touched(info)
	}
	return changed
}

// copyHolding finds the folder from which a file that is not the tree's was imported, if its package has the name of one that is.
func (p project) copyHolding(path string) (copied, bool) {
	if site := siteFolder.FindString(path); site != "" {
		name, _, _ := strings.Cut(path[len(site):], "/")
		return copied{site, name}, p.roots[name] != nil
	}
	if p.own[path] || filepath.Ext(path) != ".py" && filepath.Ext(path) != ".so" || p.own[files.Real(path)] {
		return copied{}, false
	}
	for below := path; below != filepath.Dir(below); below = filepath.Dir(below) {
		from, name := filepath.Split(below)
		if roots := p.roots[name]; roots != nil && !slices.Contains(roots, files.Real(from)) && p.isCopysRoot(from, name) {
			return copied{from, name}, true
		}
	}
	return copied{}, false
}

// isCopysRoot passes over the scripts that tests write in temporary folders, which may have any name.
func (p project) isCopysRoot(from, name string) bool {
	inCheckout := slices.ContainsFunc(append([]string{".git"}, manifests...), func(mark string) bool {
		_, found := files.FindAbove(from, mark)
		return found
	})
	isPackage := files.IsRegular(filepath.Join(from, name, "__init__.py"))
	return (isPackage || inCheckout) && !files.IsRegular(filepath.Join(from, "__init__.py")) && !slices.Contains(everyProjectHas, name)
}

var everyProjectHas = []string{"tests", "test", "docs", "examples", "scripts", "src", "lib", "python", "conftest.py", "setup.py", "__init__.py"}

// originalOf gives the tree's folder that the copy was made from, unless it is another project's package of the same name.
func (p project) originalOf(c copied, names []string) (root string, found bool) {
	best := 0
	for _, candidate := range p.roots[c.name] {
		shared := 0
		for _, name := range append([]string{filepath.Join(c.name, "__init__.py")}, names...) {
			if p.own[filepath.Join(candidate, name)] {
				shared++
			}
		}
		if shared > best {
			root, best = candidate, shared
		}
	}
	if best == 0 || !siteFolder.MatchString(c.from) {
		return root, best > 0
	}
	owners := ownersOf(c, names[0])
	return root, len(owners) == 0 || slices.ContainsFunc(owners, func(owner string) bool { return slices.Contains(p.distributions, owner) })
}

// ownersOf names the installed distributions that list a file of the copy.
func ownersOf(c copied, name string) (owners []string) {
	site := os.DirFS(c.from)
	for pattern, entry := range map[string]string{
		"*.dist-info/RECORD": name + ",", "*.egg-info/top_level.txt": strings.TrimSuffix(c.name, ".py") + "\n",
	} {
		lists, _ := fs.Glob(site, pattern)
		for _, list := range lists {
			if listed, _ := fs.ReadFile(site, list); strings.Contains("\n"+string(listed), "\n"+entry) {
				distribution, _, _ := strings.Cut(strings.TrimSuffix(filepath.Dir(list), ".egg-info"), "-")
				owners = append(owners, normalised(distribution))
			}
		}
	}
	return owners
}

// firstDifference names a file that was read and is not as in the tree, or a module beside one that the copy lacks.
func (p project) firstDifference(ctx context.Context, c copied, root string, names []string) string {
	listed := map[string]bool{".": true}
	for _, name := range names {
		theirs, original := filepath.Join(c.from, name), filepath.Join(root, name)
		for _, source := range p.extensionSources(original) {
			if name := strings.TrimPrefix(source, root+"/"); files.IsRegular(filepath.Join(c.from, name)) && !sameText(source, filepath.Join(c.from, name)) {
				return name
			}
		}
		switch {
		case filepath.Base(name) == "_version.py": // which builds write or rewrite
		case p.own[original] && !sameText(theirs, original):
			return name
		case !p.own[original] && filepath.Ext(name) == ".py" && !p.isGenerated(ctx, theirs, original):
			return name
		}
		if folder := filepath.Dir(name); !listed[folder] && siteFolder.MatchString(c.from) {
			listed[folder] = true
			modules, _ := fs.Glob(os.DirFS(filepath.Join(root, folder)), "*.py")
			for _, module := range modules {
				if module = filepath.Join(folder, module); p.own[filepath.Join(root, module)] && !files.IsRegular(filepath.Join(c.from, module)) && !isTestFile.MatchString(module) {
					return module
				}
			}
		}
	}
	return ""
}

var isTestFile = regexp.MustCompile(`/(?:test_[^/]*|[^/]*_test|conftest)\.py$`)

// isGenerated tells a module that a build made from one that was deleted from the tree.
func (p project) isGenerated(ctx context.Context, theirs, original string) bool {
	if p.InGit {
		_, err := git.Output(ctx, p.Top, "check-ignore", "-q", original)
		return err == nil
	}
	return !siteFolder.MatchString(theirs) && git.Ignores(ctx, theirs)
}

func sameText(a, b string) bool {
	read := func(path string) ([]byte, bool) {
		content, err := os.ReadFile(path)
		return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), err == nil
	}
	first, firstExists := read(a)
	second, secondExists := read(b)
	return firstExists == secondExists && bytes.Equal(first, second)
}
