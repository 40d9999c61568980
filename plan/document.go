package plan

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/sys/decode"
)

const (
	maxFileSize     = 2 << 20
	maxExpandedSize = 8 << 20 // bytes, with every alias written out
)

// readText reads a file as UTF-8, up to just past the limit.
func readText(file string) (string, error) {
	source, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer source.Close()
	text, err := io.ReadAll(io.LimitReader(decode.Text(source), maxFileSize+1))
	return string(text), err
}

// document parses the file's one YAML document. It gives nil after an error.
func (r *reader) document(text string) *yaml.Node {
	if len(text) > maxFileSize {
		r.fail(1, "the config is over the limit of %d MiB; share what repeats with YAML anchors, or split it", maxFileSize>>20)
		return nil
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	r.lines = strings.Split(text, "\n")
	notText := func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") }
	if at := slices.IndexFunc(r.lines, notText); at >= 0 {
		r.fail(at+1, "this line is not UTF-8 text; save the file as UTF-8")
		return nil
	}
	documents, err := parseDocuments(text)
	switch {
	case len(documents) > 1:
		r.fail(documents[1].Line, "a second YAML document starts here; a config is one document, so remove the `---`")
	case err != nil:
		r.failSyntax(err)
	case len(documents) == 0:
		r.fail(1, "the file is empty; `confrun init` writes a first config where there is none")
	case expandedSize(documents[0], map[*yaml.Node]int{}) > maxExpandedSize:
		r.fail(documents[0].Content[0].Line, "with its aliases written out the config is over %d MiB, or has no end; use fewer aliases within anchors", maxExpandedSize>>20)
	default:
		return documents[0].Content[0]
	}
	return nil
}

// parseDocuments gives the documents that are not empty, up to the first syntax error.
func parseDocuments(text string) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		if !isEmpty(document.Content[0]) {
			documents = append(documents, document)
		}
	}
}

// expandedSize measures a node as if each alias were written out, without doing so.
func expandedSize(node *yaml.Node, anchors map[*yaml.Node]int) int {
	const tooLarge = maxExpandedSize + 1
	if node.Kind == yaml.AliasNode {
		if size, measured := anchors[node.Alias]; measured {
			return size
		}
		return tooLarge // it lies within its own anchor
	}
	size := 2 + len(node.Value)
	for _, child := range node.Content {
		size = min(tooLarge, size+expandedSize(child, anchors))
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isEmpty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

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

// failSyntax reports a syntax error on the first line that, with those above it, causes that error.
// The parser's own line number is often that of the enclosing block, or missing.
func (r *reader) failSyntax(err error) {
	from, problem := syntaxProblem(err)
	from = min(max(0, from-1), len(r.lines)-1)
	at := from + sort.Search(len(r.lines)-from-1, func(i int) bool {
		_, err := parseDocuments(strings.Join(r.lines[:from+i+1], "\n") + "\n")
		_, seen := syntaxProblem(err)
		return seen == problem
	})
	// A key that lacks its space reads as text, and the parser trips only on a later line.
	above := min(from, max(0, at-1))
	if earlier := slices.IndexFunc(r.lines[above:at+1], keyWithoutSpace.MatchString); earlier >= 0 {
		r.fail(above+earlier+1, "a key's colon needs an ordinary space after it, and not a no-break space; type it again")
	}
	for _, h := range syntaxHints {
		if h.line.MatchString(r.lines[at]) {
			r.fail(at+1, "this is not valid YAML (%s); %s", problem, h.hint)
		}
	}
}

var (
	keyWithoutSpace = regexp.MustCompile(`^ *[\w-]+:[^\s/]`)
	syntaxError     = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
)

func syntaxProblem(err error) (line int, problem string) {
	parts := syntaxError.FindStringSubmatch(fmt.Sprint(err))
	line, _ = strconv.Atoi(parts[1])
	return line, parts[2]
}
