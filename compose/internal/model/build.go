package model

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/compose-spec/compose-go/v2/template"

	"github.com/confrun/confrun/internal/sys/files"
)

var (
	continuation = regexp.MustCompile(`\\[ \t]*\r?\n`)
	bareVariable = regexp.MustCompile(`\$(\w+)`)
)

// Build is what a service's image is built from.
type Build struct {
	Digest []byte   // of its settings, its Dockerfile and the files that it copies; it holds no path of this machine
	Bases  []string // the images that it starts from or copies from
}

// BuildOf reads a service's build. It leaves out a copied folder that holds root: each run writes there, and
// the rest of it is among the stack's sources.
func (m *Model) BuildOf(service, root string) Build {
	config := m.Services[service].Build
	args := config.Args.ToMapping()
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %q\n", slices.Sorted(slices.Values(args.Values())), config.Target, m.Services[service].Platform)
	if !filepath.IsAbs(config.Context) { // a URL
		fmt.Fprintf(sum, "%q %q %q\n", config.Context, config.Dockerfile, config.DockerfileInline)
		return Build{Digest: sum.Sum(nil)}
	}
	written, _ := os.ReadFile(files.Resolve(config.Context, config.Dockerfile)) // Compose reports one that is missing
	dockerfile := strings.ReplaceAll(cmp.Or(config.DockerfileInline, string(written)), "\r\n", "\n")
	fmt.Fprintf(sum, "%q\n", dockerfile)
	bases, copied := readDockerfile(dockerfile, args)
	ignore, _ := os.ReadFile(filepath.Join(config.Context, ".dockerignore"))
	context := os.DirFS(config.Context)
	for _, pattern := range copied {
		names, _ := fs.Glob(context, path.Clean("./"+pattern))
		for _, name := range names {
			if _, holdsRoot := files.Within(filepath.Join(config.Context, name), root); !holdsRoot {
				hashCopied(sum, context, name, string(ignore))
			}
		}
	}
	return Build{sum.Sum(nil), bases}
}

// readDockerfile finds the images and the paths of the context that a Dockerfile names.
func readDockerfile(text string, args map[string]string) (bases, copied []string) {
	values := maps.Clone(args)
	lookUp := func(name string) (string, bool) { value, set := values[name]; return value, set }
	for line := range strings.Lines(continuation.ReplaceAllString(text, " ")) {
		line, _ = template.Substitute(bareVariable.ReplaceAllString(line, "$${$1}"), lookUp)
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n[],\"'", r) })
		if len(words) < 2 {
			continue
		}
		operands := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return strings.HasPrefix(word, "--") })
		from := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "--from=") })
		switch instruction := strings.ToUpper(words[0]); {
		case len(operands) == 0:
		case instruction == "ARG":
			if name, value, _ := strings.Cut(strings.Join(operands, ""), "="); values[name] == "" {
				values[name] = value
			}
		case instruction == "FROM":
			bases = append(bases, operands[0])
		case instruction == "COPY" && from >= 0:
			bases = append(bases, strings.TrimPrefix(words[from], "--from="))
		case instruction == "COPY", instruction == "ADD":
			copied = append(copied, operands[:len(operands)-1]...)
		}
	}
	return bases, copied
}

func hashCopied(sum io.Writer, context fs.FS, top, dockerignore string) {
	_ = fs.WalkDir(context, top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || isIgnored(name, dockerignore) {
			return nil //nolint:nilerr // the build reports what cannot be read
		}
		if file, err := context.Open(name); err == nil {
			size, _ := io.Copy(sum, file)
			fmt.Fprintf(sum, "%q %d\n", name, size)
			file.Close()
		}
		return nil
	})
}

// isIgnored follows the last line that matches the file or a folder above it.
func isIgnored(name, dockerignore string) (ignored bool) {
	for line := range strings.Lines(dockerignore) {
		pattern, isException := strings.CutPrefix(strings.TrimSpace(line), "!")
		if pattern != "" && doublestar.MatchUnvalidated(path.Clean("./"+pattern)+"{,/**}", name) {
			ignored = !isException
		}
	}
	return ignored
}
