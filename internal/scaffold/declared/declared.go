// Package declared reads what a project says of its own tests, in its CI, tox.ini, Makefile and scripts: the commands
// that run them, and the containers that they need. It runs nothing.
package declared

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Command is one that the project runs, once scripts and wrappers are followed.
type Command struct {
	File  string // in which it is written
	Dir   string
	Words []string
	Env   map[string]string
	// Job is the same for commands that run one after another on one machine.
	Job *Job
}

// Job is a CI job, a tox environment, or a script.
type Job struct{ Containers []*Container }

// Container is one that the project starts without a compose file.
type Container struct {
	File, Name, Image   string
	Ports, Volumes      []string
	Env                 map[string]string
	Entrypoint, Command []string
	HostNetwork         bool
	Job                 *Job
	// InProse is set if only a document for contributors tells of it.
	InProse bool
}

// Project is all that a project declares.
type Project struct {
	// CI is what its CI runs. Usual is what tox, `make test` and `npm test` run.
	CI, Usual []Command
	// Scripts is what each package's other scripts for tests run, such as `test:unit`.
	Scripts    []Command
	Containers []*Container
}

// reader follows commands through the files that define them.
type reader struct {
	read       func(name string) string
	containers []*Container
	open       []string // the scripts that are being followed
}

// Read looks at the files, whose paths have forward slashes. read gives "" for a file that is absent or private.
func Read(files []string, read func(name string) string) Project {
	r := &reader{read: read}
	var p Project
	for _, file := range files {
		isYAML := path.Ext(file) == ".yml" || path.Ext(file) == ".yaml"
		switch {
		case isYAML && path.Dir(file) == ".github/workflows":
			p.CI = append(p.CI, r.workflow(file)...)
		case file == ".circleci/config.yml", file == ".gitlab-ci.yml":
			p.CI = append(p.CI, r.otherCI(file)...)
		}
	}
	for _, file := range files {
		at := Command{File: file, Dir: path.Dir(file), Job: new(Job)}
		switch name := path.Base(file); {
		case name == "tox.ini":
			p.Usual = append(p.Usual, r.tox(at)...)
		case name == "Makefile":
			p.Usual = append(p.Usual, r.makeTarget(at, "test")...)
			r.findContainers(at, r.read(file), false)
		case name == "package.json":
			p.Usual = append(p.Usual, r.packageScript(at, "test", nil)...)
			scripts := r.scripts(at.Dir)
			for _, name := range slices.Sorted(maps.Keys(scripts)) {
				if r.findContainers(at, scripts[name], false); strings.HasPrefix(name, "test") && name != "test" {
					p.Scripts = append(p.Scripts, r.packageScript(at, name, nil)...)
				}
			}
		case path.Ext(file) == ".sh", strings.EqualFold(name, "justfile"):
			r.findContainers(at, r.read(file), false)
		case strings.EqualFold(name, "README.md"), strings.EqualFold(name, "CONTRIBUTING.md"):
			r.findContainers(at, r.read(file), true)
		}
	}
	p.Containers = r.containers
	return p
}

// findContainers takes only the `docker run` commands of a text, which need not be a script.
func (r *reader) findContainers(at Command, text string, inProse bool) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		if _, rest, found := strings.Cut(line, "docker run "); found {
			rest, _, _ = strings.Cut(rest, "`")
			if all := split(rest); len(all) > 0 {
				r.dockerRun(at, all[0], inProse)
			}
		}
	}
}

func (r *reader) add(c *Container) {
	isSame := func(other *Container) bool {
		return other.Job == c.Job && other.Name == c.Name && other.Image == c.Image
	}
	if c.Image != "" && !strings.Contains(c.Image, "$") && !slices.ContainsFunc(c.Job.Containers, isSame) {
		r.containers, c.Job.Containers = append(r.containers, c), append(c.Job.Containers, c)
	}
}

// with gives the command with more variables. One whose value is not spelled out, such as a secret, is unset.
func (c Command) with(env map[string]string) Command {
	all := map[string]string{}
	maps.Copy(all, c.Env)
	maps.Copy(all, env)
	maps.DeleteFunc(all, func(_, value string) bool { return strings.ContainsAny(value, "${") })
	c.Env = all
	return c
}
