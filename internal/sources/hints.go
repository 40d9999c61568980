package sources

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// hints are what a piece of code says of ways to other files that no toolchain follows. They only keep `auto` from
// leaving something out, so a wrong one costs a run.
type hints struct {
	StartsPrograms bool
	// Prose holds how each quoted name of a prose file ends: "README.md", or just ".md" where the name is computed.
	Prose []string
}

// programStarters are the ways to start a child process, by the extensions of the code that has them. Go's toolchain tells by itself.
var programStarters = map[string][]string{}

func init() {
	for extensions, ways := range map[string]string{
		".go":                                   "",
		".rs":                                   "Command::new escargot",
		".java .kt .groovy .scala":              "ProcessBuilder getRuntime().exec",
		".cs .fs .vb":                           "Process.Start ProcessStartInfo",
		".js .cjs .mjs .jsx .ts .cts .mts .tsx": "child_process worker_threads execa",
	} {
		for extension := range strings.FieldsSeq(extensions) {
			programStarters[extension] = strings.Fields(ways)
		}
	}
}

func hintsIn(name string, content []byte) (found hints) {
	ways, isCode := programStarters[path.Ext(name)]
	if !isCode {
		return found
	}
	found.StartsPrograms = slices.ContainsFunc(ways, func(way string) bool { return bytes.Contains(content, []byte(way)) })
	for _, extension := range proseExtensions {
		for before, after, more := bytes.Cut(content, []byte(extension)); more; before, after, more = bytes.Cut(after, []byte(extension)) {
			if len(after) == 0 || !strings.ContainsRune("\"'`", rune(after[0])) {
				continue
			}
			// A name that does not start at a quote or a slash is the end of a computed one.
			start := bytes.LastIndexAny(before, "\"'`/\\ *%}")
			stem := string(before[start+1:])
			if start < 0 || before[start] == '%' {
				stem = ""
			}
			found.Prose = append(found.Prose, stem+extension)
		}
	}
	slices.Sort(found.Prose)
	found.Prose = slices.Compact(found.Prose)
	return found
}

func (h hints) mayRead(name string) bool {
	return slices.ContainsFunc(h.Prose, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func (t *tree) hints() (all hints) {
	for _, e := range t.entries {
		all.StartsPrograms = all.StartsPrograms || e.seen.Hints.StartsPrograms
		all.Prose = append(all.Prose, e.seen.Hints.Prose...)
	}
	return all
}
