package plan

import (
	"bytes"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/confrun/confrun/internal/toolchain"
)

// namer fills a `name` in from its builder's naming.
type namer func() (string, error)

// namer checks a `name` and compiles it, once however many configurations use it.
func (b *builder) namer(name field, t *Transport) namer {
	text, uses := name.line(), name.uses(inName)
	switch varies := slices.Contains(uses, "variant"); {
	case !slices.Contains(uses, "test"):
		name.fail("name has no {{test}}, so every behaviour would match the same tests; put it where the test's own name goes")
	case strings.Contains(text, "**"):
		name.fail("name has **, but a * never leaves its segment; write one * for each segment")
	case len(t.Variants) > 0 && !varies:
		name.fail("name has no {{variant}}, so %s would match the same tests; add it, or remove variants", strings.Join(t.Variants, " and "))
	case len(t.Variants) == 0 && varies:
		name.fail("name has {{variant}}, but transport %q has no variants; add them, such as `variants: [Sync, Async]`", t.Name)
	}
	if b.namers[text] == nil && b.err == nil {
		b.namers[text] = compileNamer(text, map[string]*string{
			"transport": &b.naming.transport, "configuration": &b.naming.configuration, "class": &b.naming.class,
			"variant": &b.naming.variant, "test": &b.naming.test,
		})
	}
	return b.namers[text]
}

func compileNamer(text string, values map[string]*string) namer {
	funcs := map[string]any{}
	for name, value := range values {
		funcs[name] = func() string { return *value }
	}
	parsed, err := compile(text, funcs)
	if err != nil {
		return func() (string, error) { return "", err }
	}
	// Running a template would be over half the cost of a load, and most names only join their parts.
	var parts []*string
	for _, node := range parsed.Root.Nodes {
		if literal, isText := node.(*parse.TextNode); isText {
			parts = append(parts, new(string(literal.Text)))
		} else {
			parts = append(parts, values[strings.Trim(node.String(), "{}")])
		}
	}
	var out bytes.Buffer
	if slices.Contains(parts, nil) {
		return func() (string, error) {
			out.Reset()
			err := parsed.Execute(&out, nil)
			return out.String(), err
		}
	}
	return func() (string, error) {
		out.Reset()
		for _, part := range parts {
			out.WriteString(*part)
		}
		return out.String(), nil
	}
}

func (b *builder) pattern(fill namer, name field, runner string) Pattern {
	if b.err != nil {
		return Pattern{}
	}
	text, err := fill()
	p := Pattern{Text: text, Separator: "."}
	if toolchain.Named(runner).GoNames {
		p = Pattern{Text: strings.ReplaceAll(text, " ", "_"), Separator: "/"}
	}
	switch {
	case err != nil:
		name.fail("name: %s", templateProblem(err))
	case len(text) > maxPatternLength:
		name.fail("name gives a pattern of %d bytes, and the limit is %d; shorten it with *", len(text), maxPatternLength)
	case strings.HasPrefix(text, "^") || strings.HasSuffix(text, "$"):
		name.fail("name gives %q, but it is no regular expression and is anchored already; remove the ^ and $", text)
	case text == "" || strings.HasSuffix(text, "/") || !p.dotted() && text[0] == '/':
		name.fail("name gives %q, which has an empty segment; a match takes everything beneath it, so remove the \"/\"", text)
	}
	return p
}
