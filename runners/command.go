package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
)

// commandTool runs the user's own argument list, with no shell.
type commandTool struct{}

const (
	commandTimedOut   = 124 // what timeout(1) exits with
	commandSignalBase = 128 // a shell exits with this plus the signal that ended its child
	commandLastSignal = 64
)

func (commandTool) filter(_ *plan.Transport, patterns []plan.Pattern) []string {
	return commandPatterns(patterns)
}

func (commandTool) build(ctx context.Context, suite Suite, log *os.File) (Built, error) {
	if build := suite.Transport.Build; len(build) > 0 {
		env := []string{"CONFRUN_TRANSPORT=" + suite.Transport.Name}
		if err := reportedBuild(ctx, suite, log, commandInDir(suite, build), env, commandComplaint); err != nil {
			return nil, err
		}
	}
	return commandSuite{suite}, nil
}

var commandComplaint = regexp.MustCompile(`(?i)^\s*\[error\]|(?:^|: )(?:fatal )?error\b[^:]*: |^\S+\.go:\d+:\d+: `)

type commandSuite struct{ suite Suite }

func (c commandSuite) Run(ctx context.Context, request Request) (Report, error) {
	values := commandValues(request)
	argv, err := commandArguments(c.suite.Transport.Command, values, commandPatterns(request.Unit.Patterns()))
	if err != nil {
		return Report{}, err
	}
	run := reportedRun{suite: c.suite, request: request, argv: commandInDir(c.suite, argv), env: commandEnv(request.Unit, values)}
	report, err := run.execute(ctx)
	if err != nil {
		return Report{}, err
	}
	switch signal := report.ExitCode - commandSignalBase; {
	case report.TimedOut != "" || report.LogLimit != "" || report.Crashed != "": // the exit code is only an effect
	case report.ExitCode == commandTimedOut:
		report.TimedOut = fmt.Sprintf("the command exited %d, which says that a time limit stopped it", commandTimedOut)
	case signal > 0 && signal <= commandLastSignal:
		report.Crashed = fmt.Sprintf("the command exited %d, as a shell does when signal %d ends its child", report.ExitCode, signal)
	}
	if !run.read(&report) {
		run.noteNoReport(&report)
	}
	if report.Crashed != "" && report.TimedOut == "" && report.LogLimit == "" {
		if found, _ := reportedSeek(request.Log.Name(), []*regexp.Regexp{commandAlarm}); len(found) > 0 {
			report.TimedOut = "a time limit of pytest's ended the test process"
		}
	}
	report.Output = cmp.Or(report.Output, reportedOutput(request, pytestBoilerplate))
	return report, nil
}

// commandAlarm is all that faulthandler, or pytest-timeout's thread method, leaves when it ends a process.
var commandAlarm = regexp.MustCompile(`Timeout \(\d+:\d\d:[\d.]+\)!\nThread 0x|\+ Timeout \++\n~+ (?:Captured|Stack of) `)

// commandValues gives the placeholders that stand for one word each.
func commandValues(request Request) map[string]string {
	unit := request.Unit
	return map[string]string{
		"results":       request.Results,
		"unit":          unit.ID,
		"transport":     unit.Transport.Name,
		"configuration": unit.Configuration.Name,
		"class":         unit.Class.Name,
		"filter":        commandFilter(unit.Patterns()),
		"gofilter":      goRunPattern(unit.Patterns()),
	}
}

// commandEnv gives lists one item to a line, since a name may hold spaces and commas.
func commandEnv(unit plan.Unit, values map[string]string) []string {
	tests := make([]string, len(unit.Behaviours))
	for i, behaviour := range unit.Behaviours {
		tests[i] = behaviour.Test
	}
	var controls []string
	for _, expected := range unit.Expected {
		if expected.Control != "" && !slices.Contains(controls, expected.Control) {
			controls = append(controls, expected.Control)
		}
	}
	env := []string{
		"CONFRUN_PATTERNS=" + strings.Join(commandPatterns(unit.Patterns()), "\n"),
		"CONFRUN_BEHAVIOURS=" + strings.Join(unit.BehaviourIDs(), "\n"),
		"CONFRUN_TESTS=" + strings.Join(tests, "\n"),
		"CONFRUN_CONTROLS=" + strings.Join(controls, "\n"),
	}
	for name, value := range values {
		env = append(env, "CONFRUN_"+strings.ToUpper(name)+"="+value)
	}
	return env
}

func commandArguments(templates []string, values map[string]string, patterns []string) ([]string, error) {
	funcs := map[string]any{}
	for name, value := range values {
		funcs[name] = value
	}
	var argv []string
	for _, template := range templates {
		if template == "{{patterns}}" {
			argv = append(argv, patterns...)
			continue
		}
		argument, err := plan.Expand(template, funcs)
		if err != nil {
			return nil, fmt.Errorf("command: %w", err)
		}
		argv = append(argv, argument)
	}
	if len(argv) == 0 {
		return nil, errors.New("the transport has no command")
	}
	return argv, nil
}

// commandInDir resolves a relative program path in the transport's folder, or else beside the config. A bare name is left to the PATH.
func commandInDir(suite Suite, argv []string) []string {
	if !strings.Contains(argv[0], "/") || filepath.IsAbs(argv[0]) {
		return argv
	}
	program, besideConfig := filepath.Join(reportedDir(suite), argv[0]), filepath.Join(suite.Root, argv[0])
	if _, err := os.Stat(program); err != nil {
		if _, err := os.Stat(besideConfig); err == nil {
			program = besideConfig
		}
	}
	return append([]string{program}, argv[1:]...)
}

func commandPatterns(patterns []plan.Pattern) []string {
	var texts []string
	for _, pattern := range patterns {
		if !slices.Contains(texts, pattern.Text) {
			texts = append(texts, pattern.Text)
		}
	}
	return texts
}

// commandFilter keeps to the syntax that POSIX, Go, Java, .NET, JavaScript and Python share.
func commandFilter(patterns []plan.Pattern) string {
	texts := commandPatterns(patterns)
	for i, text := range texts {
		texts[i] = strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, `[^.]*`)
	}
	return `^(` + strings.Join(texts, "|") + `)((\.|/|\(|\[|\{|\+|\$|::).*)?$`
}
