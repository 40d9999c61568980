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

// verbatim gives a scalar as it was typed, so that 1.10 and 010 stay what they are.
func (f field) verbatim() string {
	switch {
	case !f.given():
	case f.node.Kind == yaml.MappingNode && len(f.node.Content) > 0 && f.node.Content[0].Kind == yaml.MappingNode:
		f.fail(`YAML reads a bare {{...}} as a mapping; put this value of %s in quotes`, f.name)
	case f.node.Kind != yaml.ScalarNode:
		f.fail("%s must be a single value, not %s", f.name, describe(f.node))
	case isEmpty(f.node):
		f.fail("%s has no value; give it one, or remove it", f.name)
	case f.node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(f.node.Tag, "!!"):
		f.fail("YAML reads %s as a tag and drops it; put this value of %s in quotes", f.node.Tag, f.name)
	case f.node.Style == 0 && strings.IndexAny(f.node.Value, "“”‘’„") == 0:
		f.fail(`%s is in curly quotes, which YAML keeps as part of the value; use straight ones (")`, f.name)
	default:
		return f.node.Value
	}
	return ""
}

// text gives a value that is not blank, or "" where the key is absent.
func (f field) text() string {
	text := strings.TrimSpace(f.verbatim())
	if f.given() && text == "" {
		f.fail("%s is blank; give it a value, or remove it", f.name)
	}
	return text
}

// line is text on one line.
func (f field) line() string {
	text := f.text()
	if strings.ContainsFunc(text, invisible) {
		f.fail("%s %+q holds a line break or an invisible character; type it again on one line", f.name, text)
	}
	return text
}

func (f field) path(fallback string) string {
	if !f.given() {
		return fallback
	}
	text := f.line()
	if strings.Contains(text, `\`) {
		f.fail(`%s holds a backslash; write paths with "/": %s`, f.name, strings.ReplaceAll(text, `\`, "/"))
	}
	return path.Clean(text)
}

// list reads each item, and refuses one that is there twice.
func (f field) list(read func(field) string) []string {
	var values []string
	seen := map[string]bool{}
	for _, item := range f.items() {
		value := read(item)
		if seen[value] {
			item.fail("%s lists %q twice; keep one", f.name, value)
		}
		seen[value] = true
		values = append(values, value)
	}
	return values
}

// arguments reads a list that goes to a program as it is.
func (f field) arguments(read func(field) string) []string {
	if f.given() && f.node.Kind == yaml.ScalarNode && len(strings.Fields(f.node.Value)) > 1 {
		f.fail("%s must be a list, since no shell splits it; write [%s]", f.name, strings.Join(strings.Fields(f.node.Value), ", "))
	}
	var values []string
	for _, item := range f.items() {
		values = append(values, read(item))
	}
	return values
}

// command reads a program and its arguments.
func (f field) command(read func(field) string) []string {
	argv := f.arguments(read)
	if f.given() && (len(argv) == 0 || argv[0] == "") {
		f.fail("%s names no program; write it as [program, argument, ...]", f.name)
	}
	return argv
}

// choice gives the one of valid that the value names, in any case.
func (f field) choice(kind string, valid []string) string {
	text := f.text()
	if at := slices.IndexFunc(valid, func(v string) bool { return strings.EqualFold(v, text) }); at >= 0 {
		return valid[at]
	}
	if f.given() && f.r.err == nil {
		f.fail("unknown %s %q; %s", kind, text, suggest.Choices(text, valid))
	}
	return ""
}

func (f field) flag() bool {
	switch strings.ToLower(f.text()) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
	default:
		f.fail("%s must be true or false, not %s", f.name, describe(f.node))
	}
	return false
}

func (f field) number(fallback, most int) int {
	if !f.given() {
		return fallback
	}
	n, err := strconv.Atoi(f.text())
	if err != nil || n < 1 || n > most {
		f.fail("%s must be a whole number from 1 to %d, not %s", f.name, most, describe(f.node))
	}
	return n
}

func (f field) duration(fallback time.Duration) time.Duration {
	if !f.given() {
		return fallback
	}
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(f.text(), " ", "")))
	if err != nil || d <= 0 || d > maxDuration {
		f.fail("%s must be a time above zero and up to %.0fh, with its unit, such as 90s, 20m or 1h30m, not %s",
			f.name, maxDuration.Hours(), describe(f.node))
	}
	return d
}

var (
	sizeForm  = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-z]*)$`)
	sizeUnits = map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
)

func (f field) size(fallback int64) int64 {
	if !f.given() {
		return fallback
	}
	if parts := sizeForm.FindStringSubmatch(strings.ToLower(f.text())); parts != nil {
		n, err := strconv.ParseFloat(parts[1], 64)
		if n *= sizeUnits[parts[2]]; err == nil && n >= 1 && n <= 1<<50 {
			return int64(n)
		}
	}
	f.fail("%s must be a size above zero, such as 500MB or 2GiB, not %s", f.name, describe(f.node))
	return 0
}

func (f field) regexp() *regexp.Regexp {
	if f.text() == "" {
		return nil
	}
	expression, err := regexp.Compile(f.verbatim())
	if err != nil {
		f.fail("%s must be a regular expression in Go's syntax: %v", f.name, err)
	}
	return expression
}

func (f field) variable() string {
	name := f.line()
	f.checkVariable(name)
	return name
}

func (f field) checkVariable(name string) {
	if name == "" || strings.ContainsAny(name, "= $") || strings.ContainsFunc(name, invisible) {
		f.fail("%q cannot name an environment variable; write the name alone, such as BROKER_URL", name)
	}
}

// environment reads variables whose values are templates. It gives nil for none.
func (f field) environment(read func(field) string) map[string]string {
	entries := f.entries()
	if len(entries) == 0 {
		return nil
	}
	env := make(map[string]string, len(entries))
	for _, entry := range entries {
		entry.checkVariable(entry.name)
		env[entry.name] = read(entry)
	}
	return env
}
