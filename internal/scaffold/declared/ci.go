package declared

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type defaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	}
}

// actionsJob is a job of GitHub Actions.
type actionsJob struct {
	RunsOn   any `yaml:"runs-on"`
	Env      map[string]string
	Defaults defaults
	Strategy struct{ Matrix map[string]any }
	Services map[string]struct {
		Image, Command, Entrypoint string
		Ports                      []string
		Env                        map[string]string
	}
	Steps []struct {
		Run string
		Dir string `yaml:"working-directory"`
		Env map[string]string
	}
}

var expression = regexp.MustCompile(`\$\{\{\s*(.*?)\s*\}\}`)

// fill gives the first value of a matrix, and the variables, in place of their expressions. Any other stays unknown.
func (j actionsJob) fill(text string) string {
	return expression.ReplaceAllStringFunc(text, func(found string) string {
		context, name, _ := strings.Cut(expression.FindStringSubmatch(found)[1], ".")
		values, _ := j.Strategy.Matrix[name].([]any)
		switch {
		case context == "matrix" && len(values) > 0:
			return fmt.Sprint(values[0])
		case context == "env" && j.Env[name] != "":
			return j.Env[name]
		case name == "workspace":
			return "."
		}
		return "$UNKNOWN"
	})
}

// eachValue gives a script once for each value of the matrix that it uses.
func (j actionsJob) eachValue(script string) []string {
	for _, found := range expression.FindAllStringSubmatch(script, -1) {
		if values, _ := j.Strategy.Matrix[strings.TrimPrefix(found[1], "matrix.")].([]any); len(values) > 0 {
			var scripts []string
			for _, value := range values {
				scripts = append(scripts, j.fill(strings.ReplaceAll(script, found[0], fmt.Sprint(value))))
			}
			return scripts
		}
	}
	return []string{j.fill(script)}
}

func (j actionsJob) fillAll(env map[string]string) map[string]string {
	filled := map[string]string{}
	for name, value := range env {
		filled[name] = j.fill(value)
	}
	return filled
}

func (r *reader) workflow(file string) (commands []Command) {
	var workflow struct {
		Env      map[string]string
		Defaults defaults
		Jobs     map[string]actionsJob
	}
	_ = yaml.Unmarshal([]byte(r.read(file)), &workflow) // it keeps the parts that have the expected form
	for _, name := range slices.Sorted(maps.Keys(workflow.Jobs)) {
		job := workflow.Jobs[name]
		if system := fmt.Sprint(job.RunsOn); strings.Contains(system, "windows") || strings.Contains(system, "macos") {
			continue // these have no brokers, and so run less
		}
		at := Command{File: file, Job: new(Job)}.with(workflow.Env)
		at = at.with(job.fillAll(job.Env))
		job.Env = at.Env
		for _, name := range slices.Sorted(maps.Keys(job.Services)) {
			s := job.Services[name]
			r.add(&Container{
				File: file, Job: at.Job, Name: name, Image: job.fill(s.Image), Ports: s.Ports, Env: Command{}.with(job.fillAll(s.Env)).Env,
				Command: Words(s.Command), Entrypoint: Words(s.Entrypoint),
			})
		}
		for _, step := range job.Steps {
			at.Dir = path.Clean(job.fill(cmp.Or(step.Dir, job.Defaults.Run.Dir, workflow.Defaults.Run.Dir)))
			for _, script := range job.eachValue(step.Run) {
				commands = append(commands, r.script(at.with(job.fillAll(step.Env)), file, script)...)
			}
		}
	}
	return commands
}

// otherCI takes the scripts of CircleCI and GitLab, wherever in the file they are.
func (r *reader) otherCI(file string) (commands []Command) {
	var top yaml.Node
	_ = yaml.Unmarshal([]byte(r.read(file)), &top) // a damaged one declares nothing
	at := Command{File: file, Dir: ".", Job: new(Job)}
	var walk func(node *yaml.Node, isScript bool)
	walk = func(node *yaml.Node, isScript bool) {
		if isScript && node.Kind == yaml.ScalarNode {
			commands = append(commands, r.script(at, file, node.Value)...)
		}
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode {
				walk(child, isScript)
			} else if i%2 == 1 {
				walk(child, slices.Contains([]string{"run", "command", "script", "before_script"}, node.Content[i-1].Value))
			}
		}
	}
	walk(&top, false)
	return commands
}
