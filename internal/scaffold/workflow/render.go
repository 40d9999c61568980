package workflow

import (
	"context"
	_ "embed"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

var (
	//go:embed workflow.yml.tmpl
	workflowLayout string
	//go:embed action.yml.tmpl
	actionLayout string

	patternCharacter = regexp.MustCompile(`[+!]`) // the others cannot be in a branch's name
)

func (d *draft) workflow(ctx context.Context, copyOfConfrun string) string {
	repository, ref, _ := strings.Cut(copyOfConfrun, "@")
	return render(workflowLayout, map[string]any{
		"Branch":     patternCharacter.ReplaceAllString(d.repo.defaultBranch(ctx), `\$0`),
		"Uses":       repository + "/" + workflowPath + "@" + ref,
		"Directory":  verbatim(d.repo.directory),
		"Versions":   strings.Join(d.versions, " "),
		"EveryJob":   d.everyJob,
		"Submodules": d.submodules,
		"Coverage":   d.coverage && !d.unmeasured && !d.lacksTool,
		"Unmeasured": d.unmeasured,
		"After":      d.after,
	})
}

func (d *draft) action() string { return render(actionLayout, d.steps) }

func render(layout string, data any) string {
	functions := template.FuncMap{"quote": strconv.Quote, "yaml": func(indent int, value any) string {
		return strings.TrimSuffix(encode(value, indent), "\n")
	}}
	var text strings.Builder
	_ = template.Must(template.New("").Delims("<<", ">>").Funcs(functions).Parse(layout)).Execute(&text, data) // neither a Builder nor these templates can fail
	return text.String()
}
