package driverkit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
)

// The reasons for which several tools' flags are refused.
const (
	Selects     = "confrun selects the tests; narrow them with `name`"
	UsePackages = "list what to test under `packages`"
	UseDir      = "set the folder with `dir`"
	StopsEarly  = "every test must run, whatever failed before it"
	Retries     = "a retry would hide a failure; confrun's own --retries and --repeat keep every attempt"
	RunsNothing = "the tests must really run"
	Reserved    = "confrun sets it for each attempt"
	WholeSuite  = "a unit's coverage is only a part; report on the file that `--coverage DIR` merges"
	UseCoverage = "measure coverage with confrun's own `--coverage DIR`"
	Waits       = "it waits for a person, or never ends"
)

// Refusals maps space-separated flags to the reason why they would defeat the verdict.
type Refusals map[string]string

// Check refuses the first of the transport's args that is one of the flags.
func (r Refusals) Check(transport *plan.Transport) error {
	for _, arg := range transport.Args {
		if err := r.CheckFlag(transport, arg); err != nil {
			return err
		}
	}
	return nil
}

// CheckFlag refuses arg if it is one of the flags.
func (r Refusals) CheckFlag(transport *plan.Transport, arg string) error {
	for flags, reason := range r {
		if flag := FlagAmong(arg, flags); flag != "" {
			return Refuse(transport, flag, reason)
		}
	}
	return nil
}

// Refuse tells the user to remove a flag.
func Refuse(transport *plan.Transport, flag, reason string) error {
	return fmt.Errorf("remove %s from the args of transport %s: %s", flag, transport.Name, reason)
}

// FlagAmong gives the one of the space-separated flags that arg is, with or without a value, or
// nothing. A flag that ends in "*" may have its value joined to it.
func FlagAmong(arg, flags string) string {
	for flag := range strings.FieldsSeq(flags) {
		if flag, joins := strings.CutSuffix(flag, "*"); arg == flag || strings.HasPrefix(arg, flag+"=") || joins && strings.HasPrefix(arg, flag) {
			return flag
		}
	}
	return ""
}

// Texts gives what text makes of each pattern, without repeats.
func Texts(patterns []plan.Pattern, text func(string) string) []string {
	var texts []string
	for _, pattern := range patterns {
		if made := text(pattern.Text); !slices.Contains(texts, made) {
			texts = append(texts, made)
		}
	}
	return texts
}

// Names gives the patterns' texts, without repeats.
func Names(patterns []plan.Pattern) []string { return Texts(patterns, strings.Clone) }

// Matches reports whether any of the patterns takes the name.
func Matches(patterns []plan.Pattern, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern plan.Pattern) bool { return pattern.Match(name) })
}

// Regexp turns a pattern's text into a regular expression that Java, Python and Rust read alike.
// Outside brackets, star stands for each "*".
func Regexp(text, star string) string {
	var expression strings.Builder
	depth := 0
	for _, letter := range text {
		switch {
		case letter == '*' && depth > 0:
			expression.WriteString(`[^\]]*`)
			continue
		case letter == '*':
			expression.WriteString(star)
			continue
		case letter == '[':
			depth++
		case letter == ']':
			depth--
		}
		expression.WriteString(regexp.QuoteMeta(string(letter)))
	}
	return expression.String()
}

// Packages gives the transport's packages, or else the tool's default.
func Packages(transport *plan.Transport, otherwise string) []string {
	if len(transport.Packages) == 0 {
		return []string{otherwise}
	}
	return transport.Packages
}
