package plan

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// syntaxHints name the usual causes of a syntax error, by what the faulty line looks like.
var syntaxHints = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`^(<{7}|={7}|>{7})`), "resolve the merge conflict"},
	{regexp.MustCompile("^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]`), "the line holds a no-break or other special space; type it again"},
	{regexp.MustCompile(`[“”‘’]`), `use straight quotes (")`},
	{regexp.MustCompile(`^[^"']*([:,-] +|\[ *)(\{\{|[*@%])`), "put a value that starts with {{, *, @ or % in quotes"},
	{regexp.MustCompile(`"[^"]*\\`), "put a value with a backslash in single quotes"},
	{regexp.MustCompile(``), "check the indentation, brackets and quotes here and just above"},
}

// failSyntax reports the first line with which the text shows the problem. The parser's own line is
// often that of the enclosing block, or missing.
func (r *reader) failSyntax(err error) {
	from, problem := syntaxProblem(err)
	from = min(max(0, from-1), len(r.lines)-1)
	at := from + sort.Search(len(r.lines)-from-1, func(i int) bool {
		decoder := yaml.NewDecoder(strings.NewReader(strings.Join(r.lines[:from+i+1], "\n") + "\n"))
		for {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				_, seen := syntaxProblem(err)
				return !errors.Is(err, io.EOF) && seen == problem
			}
		}
	})
	// A key that lacks its space reads as text, and the parser trips only on a later line.
	above := min(from, max(0, at-1))
	if earlier := slices.IndexFunc(r.lines[above:at+1], keyWithoutSpace.MatchString); earlier >= 0 {
		r.failOn(above+earlier+1, "a key's colon needs an ordinary space after it, and not a no-break space; type it again")
	}
	for _, h := range syntaxHints {
		if h.line.MatchString(r.lines[at]) {
			r.failOn(at+1, "this is not valid YAML ("+problem+"); "+h.hint)
		}
	}
}

var (
	keyWithoutSpace = regexp.MustCompile(`^ *[\w-]+:[^\s/]`)
	syntaxError     = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
)

func syntaxProblem(err error) (line int, problem string) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(parts[1])
	return line, parts[2]
}
