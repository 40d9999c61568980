package workflow

import (
	"cmp"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
)

// step has the keys that both a job's steps and a composite action's may have.
type step struct {
	Name            string            `yaml:"name,omitempty"`
	ID              string            `yaml:"id,omitempty"`
	If              string            `yaml:"if,omitempty"`
	Uses            action            `yaml:"uses,omitempty"`
	With            map[string]string `yaml:"with,omitempty"`
	Dir             string            `yaml:"working-directory,omitempty"`
	Env             map[string]string `yaml:"env,omitempty"`
	Shell           string            `yaml:"shell,omitempty"`
	Run             string            `yaml:"run,omitempty"`
	ContinueOnError any               `yaml:"continue-on-error,omitempty"`
}

// action is the value of `uses`, with the comment that names the release of a pinned commit.
type action struct{ Name, Comment string }

func (a *action) UnmarshalYAML(node *yaml.Node) error {
	a.Comment = node.LineComment
	return node.Decode(&a.Name)
}

func (a action) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: a.Name, LineComment: a.Comment}, nil
}

// uses gives a step that calls one of GitHub's own actions, which are the only ones that init adds by itself.
func uses(name string, with map[string]string) step {
	return step{Uses: action{Name: "actions/" + name}, With: with}
}

func script(name, dir string, lines ...string) step {
	s := step{Name: name, Shell: "bash", Run: strings.Join(lines, "\n")}
	if dir != "." {
		s.Dir = verbatim(dir)
	}
	return s
}

// cache keeps folders for as long as the files that match the globs stay the same.
func cache(tool string, globs []string, folders ...string) step {
	return uses("cache@v5", map[string]string{
		"path": strings.Join(folders, "\n"),
		"key":  tool + "-${{ runner.os }}-${{ env." + versionVariable + " }}-${{ hashFiles('" + strings.Join(globs, "', '") + "') }}",
	})
}

// verbatim keeps Actions from taking any of the text for an expression.
func verbatim(text string) string { return strings.ReplaceAll(text, "${{", "${{ '${{' }}") }

func (s step) title() string {
	firstLine, _, _ := strings.Cut(s.Run, "\n")
	return strings.Join(strings.Fields(cmp.Or(s.Name, s.Uses.Name, firstLine)), " ")
}

func (s step) text() string { return encode(s, 0) }

// rewritten gives a copy in which each text that may hold expressions has been passed through change.
func (s step) rewritten(change func(string) string) step {
	if s.If != "" && !strings.Contains(s.If, "${{") {
		s.If = "${{ " + strings.TrimSpace(s.If) + " }}"
	}
	s.Name, s.If, s.Dir, s.Run = change(s.Name), change(s.If), change(s.Dir), change(s.Run)
	s.With, s.Env = maps.Clone(s.With), maps.Clone(s.Env)
	for _, values := range []map[string]string{s.With, s.Env} {
		for name, value := range values {
			values[name] = change(value)
		}
	}
	if text, isText := s.ContinueOnError.(string); isText {
		s.ContinueOnError = change(text)
	}
	return s
}

// encode gives a value as YAML, with each line indented.
func encode(value any, indent int) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(value) // neither a Builder nor these types can fail
	var indented strings.Builder
	for line := range strings.Lines(text.String()) {
		if line != "\n" {
			indented.WriteString(strings.Repeat(" ", indent))
		}
		indented.WriteString(line)
	}
	return indented.String()
}
