package scaffold

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

//go:embed config.tmpl
var configTemplate string

var configParts = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("config").Delims("<<", ">>").Funcs(template.FuncMap{"value": value, "list": list, "time": span}).Parse(configTemplate))
})

// render fills one part of config.tmpl in.
func render(part string, data any) string {
	var text strings.Builder
	if err := configParts().ExecuteTemplate(&text, part, data); err != nil {
		panic(err) // the template and its data are both ours
	}
	return text.String()
}

// load reads a draft as every other command will, without writing into the repository.
func (s *scaffolding) load(d draft) (*plan.Plan, error) {
	file, err := os.CreateTemp("", "confrun-*.yaml")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(render("config", d))
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	loaded, err := plan.Load(file.Name())
	if mistake := new(plan.Error); errors.As(err, &mistake) {
		return nil, fmt.Errorf("these tests make no valid config: %s; write one by hand, as docs/config.md shows", mistake.Message)
	} else if err != nil {
		return nil, err
	}
	for _, t := range loaded.Transports {
		if err := runners.Check(t); err != nil {
			return nil, err
		}
	}
	loaded.Root, err = filepath.Abs(filepath.Dir(s.Config))
	return loaded, err
}

// ArgsOf writes a transport's args. Long ones that several have are written once, under an anchor.
func (d draft) ArgsOf(t *transport) string {
	const long = 100
	text := list(t.Args)
	alike := lists.Kept(d.Transports, func(other *transport) bool { return slices.Equal(other.Args, t.Args) })
	anchor := fmt.Sprint("args-", slices.Index(d.Transports, alike[0])+1)
	switch {
	case len(text) < long || len(alike) == 1:
		return text
	case alike[0] == t:
		return "&" + anchor + " " + text
	}
	return "*" + anchor
}

var plainValue = regexp.MustCompile(`^-?[\w./][\w./-]*$`)

// value writes text as a YAML scalar.
func value(text string) string {
	switch quoted := strconv.Quote(text); {
	case plainValue.MatchString(text) && !strings.EqualFold(text, "null"):
		return text
	case strings.Contains(text, `"`) && strconv.CanBackquote(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	default:
		return quoted
	}
}

func list(texts []string) string { return "[" + strings.Join(lists.Mapped(texts, value), ", ") + "]" }

// span writes a whole number of minutes.
func span(d time.Duration) string { return fmt.Sprintf("%dm", d/time.Minute) }
