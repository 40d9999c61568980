package plan

import (
	"fmt"
	"io"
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

var helpers = template.FuncMap{"lower": strings.ToLower, "upper": strings.ToUpper}

func compile(text string, funcs map[string]any) (*template.Template, error) {
	callable := make(template.FuncMap, len(funcs))
	for name, value := range funcs {
		if constant, isText := value.(string); isText {
			value = func() string { return constant }
		}
		callable[name] = value
	}
	return template.New("").Funcs(helpers).Funcs(callable).Option("missingkey=error").Parse(text)
}

// placeholders are the names that templates may use in one kind of place, separated by spaces.
type placeholders string

const (
	inName     placeholders = "transport configuration class variant test"
	inCommand  placeholders = "results unit transport configuration class patterns filter gofilter"
	inPrepare  placeholders = "ledger"
	inExternal placeholders = "env"
	inCompose  placeholders = "address host port env container"
	inProcess  placeholders = "address host port env scratch"
	inPlain    placeholders = ""
)

// operators are the functions that any template may use.
var operators = strings.Fields("lower upper and or not eq ne print printf urlquery")

// signatures gives the placeholders that take arguments, with an example of each.
var signatures = map[string]struct {
	standIn any
	example string
}{
	"address":   {func(string, int) string { return "" }, `{{address "kafka" 9092}}`},
	"host":      {func(string, int) string { return "" }, `{{host "kafka" 9092}}`},
	"port":      {func(string, int) string { return "" }, `{{port "kafka" 9092}}`},
	"container": {func(string) string { return "" }, `{{container "kafka"}}`},
	"env":       {func(string) string { return "" }, `{{env "NAME"}}`},
}

type templateKey struct {
	text    string
	allowed placeholders
}

type checkedTemplate struct{ uses []string }

// template gives a reader of templates that may use the allowed placeholders.
func (allowed placeholders) template(f field) string {
	f.uses(allowed)
	return f.verbatim()
}

// uses checks a template, and lists the placeholders in it.
func (f field) uses(allowed placeholders) []string {
	key := templateKey{f.verbatim(), allowed}
	if !strings.Contains(key.text, "{{") || f.r.err != nil {
		return nil
	}
	if f.r.templates[key] == nil {
		uses, problem := checkTemplate(key.text, strings.Fields(string(allowed)))
		if problem != "" {
			f.fail("%s: %s", f.name, problem)
		}
		f.r.templates[key] = &checkedTemplate{uses}
	}
	return f.r.templates[key].uses
}

const literalBraces = `for the braces themselves write {{"{{"}}`

func checkTemplate(text string, allowed []string) (uses []string, problem string) {
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	trees := map[string]*parse.Tree{}
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		return nil, fmt.Sprintf("broken placeholder: %s; each is written {{name}}, and %s", templateProblem(err), literalBraces)
	}
	if len(trees) > 1 {
		return nil, "a template cannot define another; use placeholders and {{if}} only"
	}
	standIns := map[string]any{}
	var examples []string
	for _, word := range words(tree.Root) {
		switch signature, takesArguments := signatures[word]; {
		case slices.Contains(operators, word) || standIns[word] != nil:
			continue
		case len(allowed) == 0:
			return nil, fmt.Sprintf("unknown placeholder {{%s}}: there are none here; %s", word, literalBraces)
		case !slices.Contains(allowed, word):
			return nil, fmt.Sprintf("unknown placeholder {{%s}}; %s", word, suggest.Choices(word, allowed))
		case takesArguments:
			standIns[word] = signature.standIn
			examples = append(examples, signature.example)
		default:
			standIns[word] = word
			examples = append(examples, "{{"+word+"}}")
		}
		uses = append(uses, word)
	}
	parsed, err := compile(text, standIns)
	if err == nil {
		err = parsed.Execute(io.Discard, nil)
	}
	if err != nil {
		return nil, fmt.Sprintf("%s; write it like %s", templateProblem(err), strings.Join(examples, " or "))
	}
	return uses, ""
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
