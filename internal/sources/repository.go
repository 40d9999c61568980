package sources

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/internal/sys/memo"
)

// repository is what git knows of a working tree, beyond the names of its files.
type repository struct {
	top string // the config's folder, where no repository tracks that

	opened time.Time // before any file was read
	// hasOnlyIgnoreFiles is set outside git, where a .gitignore still says what builds and tests write.
	hasOnlyIgnoreFiles bool

	reflog     string // the path of HEAD's
	reflogSize int64  // before any file was read

	// A checkout for Windows differs from the commit in these two ways, which therefore do not count.
	crlf, alwaysCRLF bool // git checks text out with CRLF; and needs no attribute for that
	lacksModes       bool // the file system may call any file executable

	converted  memo.Map[string, map[string]bool] // by the top of a repository or a submodule
	executable memo.Map[string, map[string]bool]
}

func findRepository(root string) *repository {
	ctx, opened := context.Background(), time.Now()
	places, _ := git.Output(ctx, root, "rev-parse", "--show-cdup", "--git-path", "logs/HEAD")
	up, reflog, inGit := strings.Cut(places, "\n")
	if !inGit || up != "" && git.Ignores(ctx, root) {
		return &repository{top: root, opened: opened, hasOnlyIgnoreFiles: true}
	}
	r := &repository{top: filepath.Join(root, up), opened: opened, reflog: files.Resolve(root, reflog)}
	if info, err := os.Stat(r.reflog); err == nil {
		r.reflogSize = info.Size()
	}
	settings := map[string]string{}
	lines, _ := git.Output(ctx, root, "config", "--type=bool-or-str", "--get-regexp", `^core\.(autocrlf|eol|filemode)$`)
	for line := range strings.Lines(lines) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		settings[name] = value
	}
	r.alwaysCRLF = settings["core.autocrlf"] == "true"
	r.crlf = r.alwaysCRLF || settings["core.eol"] == "crlf" && settings["core.autocrlf"] != "input"
	r.lacksModes = settings["core.filemode"] == "false"
	return r
}

// hasCRLFOnlyHere reports whether a file's CRLF comes from this checkout's settings, so that others have it with LF.
func (r *repository) hasCRLFOnlyHere(path string) bool {
	return r.crlf && among(&r.converted, files.Real(path), []string{"--eol", "--cached", "--others", "--exclude-standard"}, func(facts string) bool {
		// The facts read as "i/lf    w/crlf  attr/text=auto", for the index, the working tree and the attributes.
		endings, attributes, _ := strings.Cut(facts, "attr/")
		storedWithLF := strings.HasPrefix(endings, "i/lf") || strings.HasPrefix(endings, "i/ ")
		isText := strings.HasPrefix(attributes, "text") || r.alwaysCRLF && !strings.HasPrefix(attributes, "-text")
		return storedWithLF && strings.Contains(endings, "w/crlf") && isText && !strings.Contains(attributes, "eol=")
	})
}

// isExecutable reports whether a file that the file system calls executable is so in other checkouts.
func (r *repository) isExecutable(path string) bool {
	return !r.lacksModes || among(&r.executable, files.Real(path), []string{"--stage"}, func(facts string) bool { return strings.HasPrefix(facts, "100755") })
}

// among reports whether what `git ls-files` says of a file passes a test. It asks once for each repository.
func among(answers *memo.Map[string, map[string]bool], path string, flags []string, passes func(facts string) bool) bool {
	top, _ := files.FindAbove(filepath.Dir(path), ".git")
	passing, _ := answers.Get(top, func() (map[string]bool, error) {
		paths := map[string]bool{}
		for _, line := range git.Files(context.Background(), top, flags...) {
			facts, name, _ := strings.Cut(line, "\t")
			paths[filepath.Join(top, name)] = passes(facts)
		}
		return paths, nil
	})
	return passing[path]
}
