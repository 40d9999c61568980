package github

import (
	_ "embed"
	"strconv"
	"strings"
	"text/template"
)

//go:embed starter.yml.tmpl
var starter string

// Workflow gives a first workflow for a user's repository, in which confrun.yaml lies in directory.
func Workflow(directory string) string {
	var text strings.Builder
	layout := template.Must(template.New("starter").Delims("<<", ">>").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(starter))
	_ = layout.Execute(&text, directory) // neither a Builder nor this template can fail
	return text.String()
}
