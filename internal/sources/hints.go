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
	// Folders holds the last word of each quoted path, if the code lists folders.
	Folders []string
}

// languages gives the ways to any code in each language. JavaScript's imports name files all the time, and are seen as
// they load. Go's toolchain tells by itself whether a program can be started.
var languages = []struct {
	extensions string
	hasWay     func(code []byte) bool
}{
	{".go", func(code []byte) bool { return bytes.Contains(code, []byte(`.go"`)) && goFileElsewhere.Match(code) }},
	{".rs", holdsAny("Command::new", "escargot", "#[path", "include!")},
	{".java .kt .groovy .scala", holdsAny("ProcessBuilder", "getRuntime().exec", `.java"`, `.kt"`)},
	{".cs .fs .vb", holdsAny("Process.Start", "ProcessStartInfo", `.cs"`)},
	{".js .cjs .mjs .jsx .ts .cts .mts .tsx", holdsAny("child_process", "worker_threads", "execa")},
}

// goFileElsewhere passes over an import's path, which may end in .go too.
var goFileElsewhere = regexp.MustCompile(`"\.go"|"\.\.[/"].*\.go"`)

// holdsAny is many times quicker than a regular expression, and all of a fresh clone's code goes through it.
func holdsAny(words ...string) func([]byte) bool {
	return func(code []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(code, []byte(word)) })
	}
}

func hintsIn(name string, content []byte) hints {
	extension := path.Ext(name)
	for _, language := range languages {
		if extension != "" && strings.Contains(language.extensions+" ", extension+" ") {
			return hints{language.hasWay(content), quotedProse(content), listedFolders(content)}
		}
	}
	return hints{}
}

// proseEndings are how the name of any prose file can end, as code would spell it.
var proseEndings = func() []string {
	endings := slices.Concat(proseExtensions, imageExtensions)
	for _, name := range plainProse {
		endings = append(endings, strings.ToUpper(name), strings.ToUpper(name)+".txt")
	}
	return endings
}()

var (
	listsFolders = holdsAny("ReadDir", "Walk", "Glob", "DirFS", "read_dir", "Files.list", "Files.walk", "listFiles", "GetFiles", "EnumerateFiles", "readdir", "glob")
	lastWord     = regexp.MustCompile("([\\w.-]+)[/*]*[\"'`]")
)

func listedFolders(code []byte) (words []string) {
	if !listsFolders(code) {
		return nil
	}
	for _, found := range lastWord.FindAllSubmatch(code, -1) {
		words = append(words, string(found[1]))
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func quotedProse(code []byte) (endings []string) {
	for _, extension := range proseEndings {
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
	return slices.ContainsFunc(h.Prose, func(ending string) bool { return strings.HasSuffix(name, ending) }) ||
		slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool { return folder != "." && slices.Contains(h.Folders, folder) })
}

// hintsOf adds up the hints in the code that a transport's tests reach, and in the words that its config gives them.
func hintsOf(transport *plan.Transport, reached *tree) (all hints) {
	for _, e := range reached.entries {
		all.ReachesAnyCode = all.ReachesAnyCode || e.seen.Hints.ReachesAnyCode
		all.Prose = append(all.Prose, e.seen.Hints.Prose...)
		all.Folders = append(all.Folders, e.seen.Hints.Folders...)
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
