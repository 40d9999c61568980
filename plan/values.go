package plan

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/sys/suggest"
)

const (
	maxCount    = 1_000_000
	maxDuration = 30 * 24 * time.Hour
)

// verbatim gives a scalar as it was typed, so that 1.10 and 010 stay what they are.
func (v value) verbatim() string {
	switch {
	case !v.given():
	case v.node.Kind == yaml.MappingNode && len(v.node.Content) > 0 && v.node.Content[0].Kind == yaml.MappingNode:
		v.fail(`YAML reads a bare {{...}} as a mapping; put this value of %s in quotes`, v.name)
	case v.node.Kind != yaml.ScalarNode:
		v.fail("%s must be a single value, not %s", v.name, describe(v.node))
	case isEmpty(v.node):
		v.fail("%s has no value; give it one, or remove it", v.name)
	case v.node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(v.node.Tag, "!!"):
		v.fail("YAML reads %s as a tag and drops it; put this value of %s in quotes", v.node.Tag, v.name)
	case v.node.Style == 0 && strings.IndexAny(v.node.Value, "“”‘’„") == 0:
		v.fail(`%s is in curly quotes, which YAML keeps as part of the value; use straight ones (")`, v.name)
	default:
		return v.node.Value
	}
	return ""
}

// text gives a value that is not blank, or "" where the key is absent.
func (v value) text() string {
	text := strings.TrimSpace(v.verbatim())
	if v.given() && text == "" {
		v.fail("%s is blank; give it a value, or remove it", v.name)
	}
	return text
}

// line is text on one line.
func (v value) line() string {
	text := v.text()
	if strings.ContainsFunc(text, invisible) {
		v.fail("%s %+q holds a line break or an invisible character; type it again on one line", v.name, text)
	}
	return text
}

func (v value) path() string {
	text := v.line()
	if strings.Contains(text, `\`) {
		v.fail(`%s holds a backslash; write paths with "/": %s`, v.name, strings.ReplaceAll(text, `\`, "/"))
	}
	return path.Clean(text)
}

// distinctItems reads each item of a list, and refuses one that is there twice.
func (v value) distinctItems(read func(value) string) []string {
	seen := map[string]bool{}
	return mapped(v.items(), func(item value) string {
		text := read(item)
		if seen[text] {
			item.fail("%s lists %q twice; keep one", v.name, text)
		}
		seen[text] = true
		return text
	})
}

// arguments reads a list that goes to a program as it is.
func (v value) arguments(read func(value) string) []string {
	if v.node.Kind == yaml.ScalarNode && len(strings.Fields(v.node.Value)) > 1 {
		v.fail("%s must be a list, since no shell splits it; write [%s]", v.name, strings.Join(strings.Fields(v.node.Value), ", "))
	}
	return mapped(v.items(), read)
}

// command reads a program and its arguments.
func (v value) command(read func(value) string) []string {
	argv := v.arguments(read)
	if len(argv) == 0 || argv[0] == "" {
		v.fail("%s names no program; write it as [program, argument, ...]", v.name)
	}
	return argv
}

// choice gives the one of valid that the value names, in any case.
func (v value) choice(kind string, valid []string) string {
	at := slices.IndexFunc(valid, func(name string) bool { return strings.EqualFold(name, v.text()) })
	if at < 0 {
		v.fail("unknown %s %q; %s", kind, v.text(), suggest.Choices(v.text(), valid))
		return ""
	}
	return valid[at]
}

func (v value) flag() bool {
	set, known := flagWords[strings.ToLower(v.text())]
	if !known {
		v.fail("%s must be true or false, not %s", v.name, describe(v.node))
	}
	return set
}

func (v value) number(most int) int {
	n, err := strconv.Atoi(v.text())
	if err != nil || n < 1 || n > most {
		v.fail("%s must be a whole number from 1 to %d, not %s", v.name, most, describe(v.node))
	}
	return n
}

func (v value) duration() time.Duration {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(v.text(), " ", "")))
	if err != nil || d <= 0 || d > maxDuration {
		v.fail("%s must be a time above zero and up to %.0fh, with its unit, such as 90s, 20m or 1h30m, not %s",
			v.name, maxDuration.Hours(), describe(v.node))
	}
	return d
}

var (
	flagWords = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
	sizeForm  = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-z]*)$`)
	sizeUnits = map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
)

func (v value) size() int64 {
	if parts := sizeForm.FindStringSubmatch(strings.ToLower(v.text())); parts != nil {
		n, err := strconv.ParseFloat(parts[1], 64)
		if n *= sizeUnits[parts[2]]; err == nil && n >= 1 && n <= 1<<50 {
			return int64(n)
		}
	}
	v.fail("%s must be a size above zero, such as 500MB or 2GiB, not %s", v.name, describe(v.node))
	return 0
}

func (v value) regexp() *regexp.Regexp {
	v.text() // refuses a blank one
	expression, err := regexp.Compile(v.verbatim())
	if err != nil {
		v.fail("%s must be a regular expression in Go's syntax: %v", v.name, err)
		return regexp.MustCompile("")
	}
	return expression
}

func (v value) variable() string { return v.checkVariable(v.line()) }

func (v value) checkVariable(name string) string {
	if name == "" || strings.ContainsAny(name, "= $") || strings.ContainsFunc(name, invisible) {
		v.fail("%q cannot name an environment variable; write the name alone, such as BROKER_URL", name)
	}
	return name
}

// environment reads variables. Of those that share a name it reads only the first. It gives nil for none.
func environment(variables []value, read func(value) string) map[string]string {
	if len(variables) == 0 {
		return nil
	}
	env := map[string]string{}
	for _, variable := range distinct(variables, func(v value) string { return v.name }) {
		env[variable.checkVariable(variable.name)] = read(variable)
	}
	return env
}
