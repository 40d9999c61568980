package declared

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// ini gives the lines of each key of each section.
func ini(text string) map[string]map[string][]string {
	sections := map[string]map[string][]string{"": {}}
	section, key := "", ""
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		value := strings.TrimSpace(line)
		switch {
		case value == "" || value[0] == '#' || value[0] == ';':
			continue
		case line[0] == '[':
			section = strings.Trim(value, "[]")
			sections[section] = map[string][]string{}
			continue
		case line[0] != ' ' && line[0] != '\t':
			key, value, _ = strings.Cut(value, "=")
			key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		}
		if value != "" {
			sections[section][key] = append(sections[section][key], value)
		}
	}
	return sections
}

// conditional parts a line of tox.ini from the environments that it is for, which are "" for all.
func conditional(line string) (condition, rest string) {
	if condition, rest, found := strings.Cut(line, ": "); found && !strings.ContainsAny(condition, " =") {
		return condition, strings.TrimSpace(rest)
	}
	return "", line
}

// linesFor gives the lines that are for all environments, or for those of the condition.
func linesFor(condition string, lines []string) (kept []string) {
	for _, line := range lines {
		if own, rest := conditional(line); own == "" || own == condition {
			kept = append(kept, rest)
		}
	}
	return kept
}

func variables(lines []string) map[string]string {
	env := map[string]string{}
	for _, line := range lines {
		if name, value, is := strings.Cut(line, "="); is {
			env[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return env
}

// tox gives the commands of every environment, and finds the containers of tox-docker.
func (r *reader) tox(at Command) (commands []Command) {
	at.File = path.Join(at.Dir, "tox.ini")
	sections := ini(r.read(at.File))
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		if !strings.HasPrefix(name, "testenv") {
			continue
		}
		section := maps.Clone(sections["testenv"])
		if section == nil {
			section = map[string][]string{}
		}
		maps.Copy(section, sections[name])
		for _, line := range section["commands"] {
			condition, script := conditional(line)
			own := at.with(variables(linesFor(condition, section["setenv"])))
			own.Job = &Job{slices.Clone(at.Job.Containers)}
			for _, name := range linesFor(condition, section["docker"]) {
				docker := sections["docker:"+name]
				r.add(&Container{
					File: at.File, Job: own.Job, Name: name, Image: strings.Join(docker["image"], ""), Ports: docker["ports"],
					Env: variables(docker["environment"]), Command: Words(strings.Join(docker["command"], " ")),
				})
			}
			commands = append(commands, r.script(own, at.File, withDefaults(script))...)
		}
	}
	return commands
}

// withDefaults fills in what tox would when it is given no arguments.
func withDefaults(script string) string {
	if before, rest, found := strings.Cut(script, "{posargs"); found {
		fallback, after, _ := strings.Cut(rest, "}")
		script = before + strings.TrimPrefix(fallback, ":") + after
	}
	return strings.NewReplacer("{toxinidir}", ".", "{tox_root}", ".", "{envpython}", "python").Replace(script)
}
