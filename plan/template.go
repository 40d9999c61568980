package plan

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/confrun/confrun/internal/sys/suggest"
)

// Expand fills a template's placeholders. Each value of funcs is a function, as text/template takes
// them, or a string, which stands for itself.
func Expand(text string, funcs map[string]any) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	parsed, err := compile(text, funcs)
	var out strings.Builder
	if err == nil {
		err = parsed.Execute(&out, nil)
	}
	if err != nil {
		return "", fmt.Errorf("filling in %q: %w", text, err)
	}
	return out.String(), nil
}

func compile(text string, funcs map[string]any) (*template.Template, error) {
	callable := template.FuncMap{"lower": strings.ToLower, "upper": strings.ToUpper}
	for name, value := range funcs {
		if constant, isText := value.(string); isText {
			value = func() string { return constant }
		}
		callable[name] = value
	}
	return template.New("").Funcs(callable).Option("missingkey=error").Parse(text)
}

// placeholders are the names that templates may use in one kind of place, separated by spaces.
type placeholders string

const (
	inName     placeholders = "transport configuration class variant test"
	inCommand  placeholders = "results unit transport configuration class patterns filter gofilter skip goskip"
	inPrepare  placeholders = "ledger"
	inExternal placeholders = "env"
	inCompose  placeholders = "address host port env container"
	inProcess  placeholders = "address host port env scratch"
	inPlain    placeholders = ""
)

// operators are the functions that any template may use.
var operators = strings.Fields("lower upper and or not eq ne print printf urlquery")

// signatures gives the placeholders that take arguments, each with a function of the same type and an example.
var signatures = map[string]struct {
	sample  any
	example string
}{
	"address":   {func(string, int) string { return "" }, `{{address "kafka" 9092}}`},
	"host":      {func(string, int) string { return "" }, `{{host "kafka" 9092}}`},
	"port":      {func(string, int) string { return "" }, `{{port "kafka" 9092}}`},
	"container": {func(string) string { return "" }, `{{container "kafka"}}`},
	"env":       {func(string) string { return "" }, `{{env "NAME"}}`},
}

// template reads a template that may use the allowed placeholders.
func (allowed placeholders) template(v value) string {
	v.uses(allowed)
	return v.verbatim()
}

// literal reads a value that nothing expands later.
func literal(v value) string {
	if v.uses(inPlain); v.r.err != nil {
		return "" // a refused template is never run, since it might loop
	}
	text, _ := Expand(v.verbatim(), nil) // uses has just run it
	return text
}

const literalBraces = `for the braces themselves write {{"{{"}}`

// uses checks a template, and lists the placeholders in it.
func (v value) uses(in placeholders) []string {
	text, allowed := v.verbatim(), strings.Fields(string(in))
	if !strings.Contains(text, "{{") || v.r.err != nil {
		return nil
	}
	tree, trees := parse.New(""), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		v.fail("%s: broken placeholder: %s; each is written {{name}}, and %s", v.name, templateProblem(err), literalBraces)
		return nil
	}
	if len(trees) > 1 {
		v.fail("%s: a template cannot define another; use placeholders and {{if}} only", v.name)
		return nil
	}
	samples := map[string]any{}
	var examples []string
	for _, word := range words(tree.Root) {
		switch signature, takesArguments := signatures[word]; {
		case slices.Contains(operators, word) || samples[word] != nil:
		case len(allowed) == 0:
			v.fail("%s: unknown placeholder {{%s}}: there are none here; %s", v.name, word, literalBraces)
			return nil
		case !slices.Contains(allowed, word):
			v.fail("%s: unknown placeholder {{%s}}; %s", v.name, word, suggest.Choices(word, allowed))
			return nil
		case takesArguments:
			samples[word] = signature.sample
			examples = append(examples, signature.example)
		default:
			samples[word] = word
			examples = append(examples, "{{"+word+"}}")
		}
	}
	if _, err := Expand(text, samples); err != nil {
		v.fail("%s: %s; write it like %s", v.name, templateProblem(errors.Unwrap(err)), strings.Join(examples, " or "))
	}
	return slices.Collect(maps.Keys(samples))
}

// words lists what a template calls. What is neither a call nor a constant is listed as it was
// written, and so is never a known placeholder.
func words(nodes ...parse.Node) []string {
	var found []string
	for _, node := range nodes {
		switch node := node.(type) {
		case *parse.TextNode, *parse.StringNode, *parse.NumberNode, *parse.BoolNode:
		case *parse.ListNode:
			if node != nil {
				found = append(found, words(node.Nodes...)...)
			}
		case *parse.ActionNode:
			found = append(found, words(node.Pipe)...)
		case *parse.IfNode:
			found = append(found, words(node.Pipe, node.List, node.ElseList)...)
		case *parse.PipeNode:
			for _, command := range node.Cmds {
				found = append(found, words(command.Args...)...)
			}
		default:
			word, _, _ := strings.Cut(strings.TrimPrefix(node.String(), "{{"), " ")
			found = append(found, word)
		}
	}
	return found
}

var templatePosition = regexp.MustCompile(`^template: [:\d]*: (executing "" at <.*?>: )?`)

func templateProblem(err error) string { return templatePosition.ReplaceAllString(err.Error(), "") }
