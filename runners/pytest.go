package runners

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

//go:embed plugins/confrun_pytest.py
var pytestPlugin []byte

var pytestRefusals = toolRefusals{
	"-k* --deselect --lf --last-failed":               toolSelects,
	"-x --exitfirst --maxfail --sw --stepwise":        toolStops,
	"--reruns --force-reruns --force-flaky --retries": toolRepeats,
	"--co --collect-only --setup-only --setup-plan":   toolRunsNone,
	"--pdb --trace -f --looponfail":                   toolWaits,
	"--capture --basetemp --confrun-*":                toolOwn,
}

// Two of pytest's exit codes.
const (
	pytestUsageError = 4
	pytestNoTests    = 5
)

type pytestToolchain struct{}

func (pytestToolchain) check(transport *plan.Transport) error { return pytestRefusals.check(transport) }

func (pytestToolchain) filter(_ *plan.Transport, patterns []plan.Pattern) []string {
	args := make([]string, len(patterns))
	for i, pattern := range patterns {
		args[i] = "--confrun-test=" + toolGlob(pattern.Text, `[^.]*`) + `(?:[.\[].*)?`
	}
	return args
}

// build imports none of the project's code, since a module may need its stack's variables to load.
func (p pytestToolchain) build(_ context.Context, suite Suite, _ *os.File) (Built, error) {
	if err := p.check(suite.Transport); err != nil {
		return nil, err
	}
	if _, err := exec.LookPath("pytest"); err != nil {
		return nil, fmt.Errorf("install pytest, or start confrun in the project's virtual environment: %w", err)
	}
	return pytestBuilt{suite}, os.WriteFile(filepath.Join(suite.Scratch, "confrun_pytest.py"), pytestPlugin, 0o644)
}

type pytestBuilt struct{ suite Suite }

func (b pytestBuilt) Run(ctx context.Context, request Request) (Report, error) {
	transport := b.suite.Transport
	run := reportedRun{
		suite: b.suite, request: request,
		argv: slices.Concat([]string{"pytest"}, transport.Packages, transport.Args, []string{
			"-p", "confrun_pytest", "--confrun-journal=" + journalPath(request), "--capture=no",
			"-o", "cache_dir=" + filepath.Join(request.Results, "cache"),
			fmt.Sprint("--confrun-print-limit=", request.LogLimit),
		}, journalSaidFlag(request, "--confrun-said="), pytestToolchain{}.filter(transport, request.Unit.Patterns())),
		env: []string{"PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1", toolSearchPath(request, "PYTHONPATH", b.suite.Scratch)},
	}
	report, err := run.execute(ctx)
	if err != nil {
		return Report{}, err
	}
	if report.ExitCode == pytestNoTests {
		report.ExitCode = 0
	}
	pytestAlarm(request, &report)
	complaint := func() string { return strings.TrimSpace(logs.Tail(request.Log.Name(), 5)) }
	report, err = journalRead(run, report, nil, complaint)
	if err == nil && report.ExitCode == pytestUsageError && len(report.Tests) == 0 {
		return Report{}, fmt.Errorf("pytest refused its arguments: %s", complaint())
	}
	report.Output = reportedOutput(request, pytestBoilerplate)
	return report, err
}

// pytestBoilerplate matches pytest's heading, and its own frames in a dump of stacks.
var pytestBoilerplate = regexp.MustCompile(`^=+ test session starts|^(?:platform \S+ -- Python|rootdir:|configfile:|plugins:|cachedir:) |` +
	`^\s*File "[^"]*(?:/_pytest/|/pluggy/|/confrun_pytest\.py|/bin/pytest)`)

// pytestAlarm reads the stacks that faulthandler writes as it ends a process at a time limit, and adds them to the log.
func pytestAlarm(request Request, report *Report) {
	if stacks, _ := os.ReadFile(journalPath(request) + ".alarm"); len(stacks) > 0 {
		fmt.Fprintf(request.Log, "\n%s", stacks)
		report.TimedOut = cmp.Or(report.TimedOut, "faulthandler ended the test process at its time limit")
	}
}
