package plan

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// reader turns YAML into a plan. It keeps its first fault and hands out zero values after one, so
// that reading code needs no check at each step.
type reader struct {
	file  string
	lines []string
	err   *Error

	templates map[templateKey]*checkedTemplate
}

func (r *reader) fail(at *yaml.Node, format string, args ...any) {
	r.failOn(at.Line, fmt.Sprintf(format, args...))
}

func (r *reader) failOn(line int, message string) {
	if r.err != nil {
		return
	}
	r.err = &Error{File: r.file, Line: max(1, line), Message: printable(message, 2000)}
	if r.err.Line <= len(r.lines) {
		r.err.Excerpt = printable(strings.TrimRight(r.lines[r.err.Line-1], " \t"), 200)
	}
}

// document parses the file's one YAML document. It gives nil after a fault.
func (r *reader) document(text string) *yaml.Node {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	r.lines = strings.Split(text, "\n")
	if at := slices.IndexFunc(r.lines, notText); at >= 0 {
		r.failOn(at+1, "this line is not UTF-8 text; save the file as UTF-8")
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); r.err == nil; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			r.failOn(1, "the file is empty; `confrun init` writes a first config where there is none")
		case errors.Is(err, io.EOF):
			if expandedSize(root, map[*yaml.Node]int{}) <= maxExpandedSize {
				return root
			}
			r.fail(root, "with its aliases written out the config is over %d MiB, or has no end; use fewer aliases within anchors", maxExpandedSize>>20)
		case err != nil:
			r.failSyntax(err)
		case isEmpty(document.Content[0]):
		case root != nil:
			r.fail(&document, "a second YAML document starts here; a config is one document, so remove the `---`")
		default:
			root = document.Content[0]
		}
	}
	return nil
}

func notText(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") }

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
