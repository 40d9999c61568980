// Package command runs the user's own argument list, with no shell, and reads the reports that it writes.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/gotest"
	"github.com/confrun/confrun/runners/internal/pytest"
	"github.com/confrun/confrun/runners/internal/results"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

// Toolchain is the command runner.
var Toolchain = driver.Toolchain{
	Runner: runnerinfo.Runner{Name: "command", Keys: []string{"command", "build"}, Required: []string{"command"}, Unfiltered: true},
	Filter: takenNames,
	Build:  build,
}

const (
	exitTimedOut = 124 // what timeout(1) exits with
	signalBase   = 128 // a shell exits with this plus the signal that ended its child
	lastSignal   = 64
)

var complaint = driverkit.FirstLine(`(?i)^\s*\[error\]|(?:^|: )(?:fatal )?error\b[^:]*: |^\S+\.go:\d+:\d+: `)

func build(ctx context.Context, s driver.Suite, log *os.File) (driver.Built, error) {
	if argv := s.Transport.Build; len(argv) > 0 {
		builder := driverkit.Builder{Suite: s, Log: log, Env: []string{"CONFRUN_TRANSPORT=" + s.Transport.Name}, Complaint: complaint}
		if _, err := builder.Run(ctx, findProgram(s, argv)...); err != nil {
			return nil, err
		}
	}
	return driverkit.Built{Suite: s, Try: try, Boilerplate: pytest.Boilerplate}, nil
}

func try(ctx context.Context, a driverkit.Attempt) (driver.Report, error) {
	values := placeholders(a.Request)
	argv, err := expand(a.Transport.Command, values, takenNames(a.Unit))
	if err != nil {
		return driver.Report{}, err
	}
	report, err := a.Run(ctx, findProgram(a.Suite, argv), variables(a.Unit, values)...)
	switch signal := report.ExitCode - signalBase; {
	case err != nil:
		return driver.Report{}, err
	case driverkit.Stopped(report): // the exit code is only an effect
	case report.ExitCode == exitTimedOut:
		report.TimedOut = fmt.Sprintf("the command exited %d, which says that a time limit stopped it", exitTimedOut)
	case signal > 0 && signal <= lastSignal:
		report.Crashed = fmt.Sprintf("the command exited %d, as a shell does when signal %d ends its child", report.ExitCode, signal)
	}
	results.Read(a, &report, argv[0], false)
	if report.Crashed != "" && report.TimedOut == "" && report.LogLimit == "" {
		if found, _ := seek.InFile(a.Log.Name(), "", []*regexp.Regexp{pytest.Alarm}); len(found) > 0 {
			report.TimedOut = "a time limit of pytest's ended the test process"
		}
	}
	return report, nil
}

func takenNames(unit plan.Unit) []string { return driverkit.Names(driverkit.Select(unit).Take) }

// placeholders gives the placeholders that stand for one word each.
func placeholders(request driver.Request) map[string]any {
	unit, s := request.Unit, driverkit.Select(request.Unit)
	filter := namesRegexp(expressions(s.Take))
	if s.All() {
		filter = ".*"
	}
	return map[string]any{
		"results":       request.Results,
		"unit":          unit.ID,
		"transport":     unit.Transport.Name,
		"configuration": unit.Configuration.Name,
		"class":         unit.Class.Name,
		"filter":        filter,
		"skip":          namesRegexp(driverkit.Fitting(expressions(s.Skip))),
		"gofilter":      gotest.RunPattern(s),
		"goskip":        gotest.SkipPattern(s),
	}
}

// variables gives lists one item to a line, since a name may hold spaces and commas.
func variables(unit plan.Unit, values map[string]any) []string {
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
		"CONFRUN_PATTERNS=" + strings.Join(takenNames(unit), "\n"),
		"CONFRUN_SKIP_PATTERNS=" + strings.Join(driverkit.Fitting(driverkit.Names(driverkit.Select(unit).Skip)), "\n"),
		"CONFRUN_BEHAVIOURS=" + strings.Join(unit.BehaviourIDs(), "\n"),
		"CONFRUN_TESTS=" + strings.Join(tests, "\n"),
		"CONFRUN_CONTROLS=" + strings.Join(controls, "\n"),
	}
	for name, value := range values {
		env = append(env, fmt.Sprint("CONFRUN_", strings.ToUpper(name), "=", value))
	}
	return env
}

func expand(templates []string, values map[string]any, patterns []string) ([]string, error) {
	var argv []string
	for _, template := range templates {
		if template == "{{patterns}}" {
			argv = append(argv, patterns...)
			continue
		}
		argument, err := plan.Expand(template, values)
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

// findProgram resolves a relative program path in the transport's folder, or else beside the config. A bare name is left to the PATH.
func findProgram(s driver.Suite, argv []string) []string {
	if !strings.Contains(argv[0], "/") || filepath.IsAbs(argv[0]) {
		return argv
	}
	program, besideConfig := filepath.Join(driverkit.Dir(s), argv[0]), filepath.Join(s.Root, argv[0])
	if _, err := os.Stat(program); err != nil {
		if _, err := os.Stat(besideConfig); err == nil {
			program = besideConfig
		}
	}
	return append([]string{program}, argv[1:]...)
}

// expressions keep to the syntax that POSIX, Go, Java, .NET, JavaScript and Python share.
func expressions(patterns []plan.Pattern) []string {
	return driverkit.Texts(patterns, func(text string) string { return strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, `[^.]*`) })
}

func namesRegexp(expressions []string) string {
	if len(expressions) == 0 {
		return `^$`
	}
	return `^(` + strings.Join(expressions, "|") + `)((\.|/|\(|\[|\{|\+|\$|::).*)?$`
}
