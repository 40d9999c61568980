package sources

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
)

// hints are what a piece of code says of ways to other files that no toolchain follows. They only keep `auto` from
// leaving something out, so a wrong one costs a run.
type hints struct {
	// ReachesAnyCode says that it can start a program, or names a file of code as it would one of data.
	ReachesAnyCode bool
	// Prose holds how each quoted name of a prose file ends: "README.md", or just ".md" where the name is computed.
	Prose []string
}

// languages gives the ways to any code in each language. JavaScript's imports name files all the time, and are seen as
// they load. Go's toolchain tells by itself whether a program can be started.
var languages = []struct {
	extensions []string
	way        *regexp.Regexp
}{
	// An import's path may end in .go, and holds no "..".
	{[]string{".go"}, regexp.MustCompile(`"\.go"|\.\./[^"\n]*\.go"|"\.\.", [^\n]*\.go"`)},
	{[]string{".rs"}, regexp.MustCompile(`Command::new|escargot|#\[path|include!`)},
	{[]string{".java", ".kt", ".groovy", ".scala"}, regexp.MustCompile(`ProcessBuilder|getRuntime\(\)\.exec|\.(java|kt)"`)},
	{[]string{".cs", ".fs", ".vb"}, regexp.MustCompile(`Process\.Start|ProcessStartInfo|\.cs"`)},
	{[]string{".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"}, regexp.MustCompile(`child_process|worker_threads|execa`)},
}

func hintsIn(name string, content []byte) hints {
	for _, language := range languages {
		if slices.Contains(language.extensions, path.Ext(name)) {
			return hints{language.way.Match(content), quotedProse(content)}
		}
	}
	return hints{}
}

func quotedProse(code []byte) (endings []string) {
	for _, extension := range proseExtensions {
		for before, after, more := bytes.Cut(code, []byte(extension)); more; before, after, more = bytes.Cut(after, []byte(extension)) {
			if len(after) == 0 || !strings.ContainsRune("\"'`", rune(after[0])) {
				continue
			}
			// A name that does not start at a quote or a slash is the end of a computed one.
			start := bytes.LastIndexAny(before, "\"'`/\\ *%}=")
			stem := string(before[start+1:])
			if start < 0 || before[start] == '%' {
				stem = ""
			}
			endings = append(endings, stem+extension)
		}
	}
	slices.Sort(endings)
	return slices.Compact(endings)
}

func (h hints) mayRead(name string) bool {
	return slices.ContainsFunc(h.Prose, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// hintsOf adds up the hints in the code that a transport's tests reach, and in the words that its config gives them.
func hintsOf(transport *plan.Transport, reached *tree) (all hints) {
	for _, e := range reached.entries {
		all.ReachesAnyCode = all.ReachesAnyCode || e.seen.Hints.ReachesAnyCode
		all.Prose = append(all.Prose, e.seen.Hints.Prose...)
	}
	words := slices.Concat(transport.Args, transport.Build)
	for _, configuration := range append(slices.Clone(transport.Configurations), transport.RestConfiguration) {
		if configuration != nil {
			words = slices.AppendSeq(words, maps.Values(configuration.Env))
		}
	}
	all.Prose = append(all.Prose, quotedProse([]byte(`"`+strings.Join(words, `""`)+`"`))...)
	return all
}
