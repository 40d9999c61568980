// Package pytest runs pytest with a plugin that selects the tests and keeps a journal of them.
package pytest

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/journal"
)

// Toolchain is the pytest runner.
var Toolchain = driver.Toolchain{
	Runner: runnerinfo.Runner{Name: "pytest", NamesHoldPackage: true, Keys: []string{"packages", "args"}},
	Check: func(transport *plan.Transport) error {
		return cmp.Or(refusals.Check(transport), checkCoverage(transport))
	},
	Filter:   filter,
	Build:    build,
	Version:  version,
	Coverage: pythonCoverage,
}

//go:embed *.py
var plugins embed.FS

var refusals = driverkit.Refusals{
	"-k* --deselect --lf --last-failed":               driverkit.Selects,
	"-x --exitfirst --maxfail --sw --stepwise":        driverkit.StopsEarly,
	"--reruns --force-reruns --force-flaky --retries": driverkit.Retries,
	"--co --collect-only --setup-only --setup-plan":   driverkit.RunsNothing,
	"--pdb --trace -f --looponfail":                   driverkit.Waits,
	"--capture --basetemp --confrun-*":                driverkit.Reserved,
	"--cov-fail-under":                                driverkit.WholeSuite,
	"--cov-context":                                   "the merged coverage keeps no contexts",
}

const (
	exitUsageError = 4
	exitNoTests    = 5
)

var (
	// Alarm matches all that faulthandler, or pytest-timeout's thread method, leaves in a log when it ends a process.
	Alarm = regexp.MustCompile(`Timeout \(\d+:\d\d:[\d.]+\)!\nThread 0x|\+ Timeout \++\n~+ (?:Captured|Stack of) `)
	// Boilerplate matches pytest's heading, and its own frames in a dump of stacks.
	Boilerplate = regexp.MustCompile(`^=+ test session starts|^(?:platform \S+ -- Python|rootdir:|configfile:|plugins:|cachedir:) |` +
		`^\s*File "[^"]*(?:/_pytest/|/pluggy/|/confrun_\w+\.py|/bin/pytest)`)
)

func flags(name string, patterns []plan.Pattern) []string {
	return driverkit.Texts(patterns, func(text string) string { return name + driverkit.Regexp(text, `[^.]*`) + `(?:[.\[].*)?` })
}

func filter(unit plan.Unit) []string {
	s := driverkit.Select(unit)
	args := append(flags("--confrun-test=", s.Take), flags("--confrun-skip=", s.Skip)...)
	if s.Rest {
		args = append(args, "--confrun-rest")
	}
	return args
}

// build imports none of the project's code, since a module may need its stack's variables to load.
func build(ctx context.Context, s driver.Suite, _ *os.File) (driver.Built, error) {
	if err := findPytest(s); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(s.Scratch, "python")
	if err != nil {
		return nil, err
	}
	b := built{plugins: folder, project: readProject(ctx, s)}
	return driverkit.Built{Suite: s, Try: b.try, Untaken: b.untaken, Measured: readCoverage, Boilerplate: Boilerplate}, os.CopyFS(folder, plugins)
}

func findPytest(s driver.Suite) error {
	if _, err := proc.LookPath("pytest", driverkit.Dir(s), s.ToolEnv); err != nil {
		return fmt.Errorf("install pytest, or start confrun in the project's virtual environment: %w", err)
	}
	return nil
}

type built struct {
	plugins string // their folder
	project project
}

func (b built) env(a driverkit.Attempt, reads driverkit.Reads) []string {
	return []string{
		"PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1", a.SearchPath("PYTHONPATH", b.plugins),
		"CONFRUN_PYTHON_TOP=" + b.project.Top, "CONFRUN_PYTHON_READS=" + string(reads),
	}
}

// try runs the tests, and holds what they read against the tree.
func (b built) try(ctx context.Context, a driverkit.Attempt) (driver.Report, error) {
	reads, err := a.StartReads()
	if err != nil {
		return driver.Report{}, err
	}
	report, failure := runPytest(ctx, a, b.env(a, reads))
	read, err := reads.Take()
	otherCode, originals := b.project.compare(ctx, read)
	otherCode = cmp.Or(otherCode, b.project.Vanished(ctx, slices.DeleteFunc(slices.Clone(read), func(path string) bool { return filepath.Ext(path) != ".py" })))
	if failure != nil && otherCode != "" {
		return driver.Report{}, fmt.Errorf("%w; %s", failure, otherCode)
	}
	if report.OtherCode = otherCode; a.Transport.Sources != nil {
		report.Opened = append(slices.DeleteFunc(read, siteFolder.MatchString), originals...)
	}
	return report, cmp.Or(failure, err)
}

func runPytest(ctx context.Context, a driverkit.Attempt, env []string) (driver.Report, error) {
	measuring, measuringEnv := coverageSettings(a)
	within := driverkit.Texts(driverkit.Select(a.Unit).Take, func(text string) string { return "--confrun-within=" + text })
	argv := slices.Concat([]string{"pytest"}, a.Transport.Packages, a.Transport.Args, []string{
		"-p", "confrun_pytest", "--confrun-journal=" + journal.Path(a.Request), "--capture=no",
		"-o", "cache_dir=" + filepath.Join(a.Results, "cache"), fmt.Sprint("--confrun-print-limit=", a.LogLimit),
		"--confrun-root=" + files.Real(a.Root),
	}, journal.SaidFlag(a.Request, "--confrun-said="), measuring, filter(a.Unit), within)
	if rest := a.Unit.Rest; rest != nil {
		argv = append(argv, flags("--confrun-quarantine=", rest.Quarantined)...)
	}
	report, err := a.Run(ctx, argv, slices.Concat(env, measuringEnv, []string{journal.WatchedEnv(a.Request)})...)
	if err != nil {
		return driver.Report{}, err
	}
	if report.ExitCode == exitNoTests {
		report.ExitCode = 0
	}
	// The plugin sends here the stacks that faulthandler writes as it ends a process at a time limit.
	if stacks, _ := os.ReadFile(journal.Path(a.Request) + ".alarm"); len(stacks) > 0 {
		fmt.Fprintf(a.Log, "\n%s", stacks)
		report.TimedOut = cmp.Or(report.TimedOut, "faulthandler ended the test process at its time limit")
	}
	report, err = journal.Read(a, report, "pytest", "", func(_ driver.Test, nodeID []string) string {
		return driverkit.ShellLine([]string{"pytest"}, nodeID, a.Transport.Args)
	})
	if err == nil && report.ExitCode == exitUsageError && len(report.Tests) == 0 {
		return driver.Report{}, fmt.Errorf("pytest refused its arguments: %s", logs.Tail(a.Log.Name(), 5))
	}
	return report, err
}
