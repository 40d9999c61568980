package runners

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/confrun/confrun/plan"
)

// The reasons for which several tools' flags are refused.
const (
	toolSelects  = "confrun selects the tests; narrow them with `name`"
	toolPackages = "list what to test under `packages`"
	toolStops    = "every test must run, whatever failed before it"
	toolRepeats  = "a retry would hide a failure; confrun's own --retries and --repeat keep every attempt"
	toolRunsNone = "the tests must really run"
	toolOwn      = "confrun sets it for each attempt"
	toolWaits    = "it waits for a person, or never ends"
)

// toolRefusals maps space-separated flags to the reason why they would defeat the verdict.
type toolRefusals map[string]string

func (refusals toolRefusals) check(transport *plan.Transport) error {
	for _, arg := range transport.Args {
		for flags, reason := range refusals {
			for flag := range strings.FieldsSeq(flags) {
				if toolFlagIs(arg, flag) {
					return fmt.Errorf("remove %s from the args of transport %s: %s", strings.TrimSuffix(flag, "*"), transport.Name, reason)
				}
			}
		}
	}
	return nil
}

// toolFlagIs reports whether arg is flag, with or without a value. A flag that ends in "*" may have
// its value joined to it.
func toolFlagIs(arg, flag string) bool {
	if short, joins := strings.CutSuffix(flag, "*"); joins {
		return strings.HasPrefix(arg, short)
	}
	return arg == flag || strings.HasPrefix(arg, flag+"=")
}

// toolGlob turns a pattern's text into a regular expression that Java, Python and Rust read alike.
// Outside brackets, star stands for each "*".
func toolGlob(text, star string) string {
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

// toolSearchPath gives NAME=value for the attempt's list of folders with dir at its front.
func toolSearchPath(request Request, name, dir string) string {
	list := os.Getenv(name)
	for _, variable := range request.Env {
		if value, sets := strings.CutPrefix(variable, name+"="); sets {
			list = value
		}
	}
	return name + "=" + strings.Join(append([]string{dir}, filepath.SplitList(list)...), string(filepath.ListSeparator))
}

// toolAsk runs one step of a build whose output is an answer, and gives that output.
func toolAsk(ctx context.Context, suite Suite, log *os.File, argv []string, complaint *regexp.Regexp) (string, error) {
	output, err := os.CreateTemp(suite.Scratch, "answer")
	if err != nil {
		return "", err
	}
	defer output.Close()
	failure := reportedBuild(ctx, suite, output, argv, nil, complaint)
	answer, err := os.ReadFile(output.Name())
	for line := range strings.Lines(string(answer)) {
		if !strings.HasPrefix(line, "{") { // cargo's JSON is of no use to a reader
			fmt.Fprint(log, line)
		}
	}
	return string(answer), cmp.Or(failure, err)
}
