package jvm

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/coverage"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/journal"
	"github.com/confrun/confrun/runners/internal/stale"
)

// Gradle is the gradle runner.
var Gradle = driver.Toolchain{
	Runner:   runnerinfo.Runner{Name: "gradle", Keys: []string{"packages", "args"}, Compiles: true, HasDaemon: true, FindsInputs: true},
	Check:    checkWith(gradleRefusals),
	Coverage: coverage.JaCoCo,
	Filter:   gradleFilter,
	Build:    gradleBuild,
	Version:  javaVersion,
	Inputs:   driver.Inputs{Find: gradleInputs, Outline: gradleOutline},
}

//go:embed confrun.init.gradle
var gradleInitScript []byte

var gradleRefusals = driverkit.Refusals{
	"--tests":                         driverkit.Selects,
	"--fail-fast":                     driverkit.StopsEarly,
	"-m --dry-run --test-dry-run":     driverkit.RunsNothing,
	"-t --continuous --debug-jvm":     driverkit.Waits,
	"--daemon --foreground":           "confrun starts and ends a daemon of its own",
	"--configuration-cache":           "a cached configuration would run an earlier attempt's tests",
	"--no-continue -Pconfrun.*":       driverkit.Reserved,
	"-p --project-dir -b --buildfile": driverkit.UseDir,
}

func gradleFilter(unit plan.Unit) (args []string) {
	s := driverkit.Select(unit)
	for i, name := range methodNames(s.Take) {
		args = append(args, fmt.Sprintf("-Pconfrun.test.%d=%s", i+1, name))
	}
	for i, name := range wholeMethods(s.Skip) {
		args = append(args, fmt.Sprintf("-Pconfrun.skip.%d=%s", i+1, name))
	}
	if s.Rest {
		args = append(args, "-Pconfrun.rest=true")
	}
	if s.All() {
		args = append(args, "-Pconfrun.all=true")
	}
	return args
}

func gradleBuild(ctx context.Context, s driver.Suite, log *os.File) (driver.Built, error) {
	script := filepath.Join(s.Scratch, "confrun.init.gradle")
	if err := os.WriteFile(script, gradleInitScript, 0o644); err != nil {
		return nil, err
	}
	tasks := driverkit.Packages(s.Transport, "test")
	argv := slices.Concat([]string{
		findProgram(s, "gradlew", "gradle"), "--no-configuration-cache", "--no-configure-on-demand", "--no-watch-fs", "--console=plain",
		"-Dorg.gradle.unsafe.isolated-projects=false", "-Dorg.gradle.problems.report=false",
		"--init-script", script, "-Pconfrun.tasks=" + strings.Join(tasks, ","),
	}, tasks, s.Transport.Args)

	if err := forgetHashes(ctx, s); err != nil {
		return nil, err
	}
	builder := driverkit.Builder{Suite: s, Log: log, Complaint: gradleComplaint}
	jdkFile := filepath.Join(s.Scratch, "jdk") // in which the build names the tests' JDK
	daemonFlags, leaves, giveBack := borrowDaemon(s)
	withDaemon := builder
	withDaemon.Leaves = leaves
	_, err := withDaemon.Run(ctx, slices.Concat(argv, daemonFlags, []string{"-Pconfrun.jdk=" + jdkFile})...)
	if giveBack(); err != nil {
		return nil, err
	}
	jdk, err := os.ReadFile(jdkFile)
	if err != nil {
		return nil, err
	}
	built := driverkit.Built{Suite: s, Try: gradleCommand(argv).try, Measured: readCoverage, Boilerplate: gradleBoilerplate, Untaken: untakenBy(untakenTasks)}
	return built, buildAgent(ctx, builder, string(jdk))
}

// borrowDaemon gives the flags for one start of Gradle: with the run's own daemon if that is free, and else with none. They
// never turn on a daemon that the project has turned off. daemon is nil for none.
func borrowDaemon(s driver.Suite) (flags []string, daemon *proc.Daemons, giveBack func()) {
	giveBack, isFree := s.Daemon.Borrow()
	if !isFree {
		return []string{"--no-daemon"}, nil, func() {}
	}
	return []string{"-Dorg.gradle.daemon.registry.base=" + s.Daemon.Dir}, &s.Daemon.Processes, giveBack
}

// forgetHashes has Gradle read each file again once any has arrived with a time of its own. Gradle builds by content,
// but takes that for known while a file's size and time stay the same.
func forgetHashes(ctx context.Context, s driver.Suite) error {
	sources := stale.Read(ctx, s.Root)
	if !sources.Backdated {
		return nil
	}
	var failure error
	for _, dir := range driverkit.Above(driverkit.Dir(s)) {
		records := filepath.Join(dir, ".gradle")
		stamp := filepath.Join(records, "confrun-sources")
		hashes, _ := fs.Glob(os.DirFS(records), "*/fileHashes/fileHashes.bin")
		if stamped, _ := os.ReadFile(stamp); hashes == nil || string(stamped) == sources.Moved {
			continue
		}
		for _, name := range hashes {
			failure = cmp.Or(failure, os.RemoveAll(filepath.Join(records, name)))
		}
		failure = cmp.Or(failure, os.WriteFile(stamp, []byte(sources.Moved), 0o644))
	}
	return failure
}

// gradleComplaint gives Gradle's own account of its failure, or the compiler's first error.
func gradleComplaint(output string) string {
	_, account, _ := strings.Cut(output, "* What went wrong:")
	if account, _, _ = strings.Cut(account, "* Try:"); account == "" || strings.Contains(account, "Compilation ") {
		return driverkit.FirstLine(`:\d+: error: |^e: `)(output)
	}
	return logs.Clean(strings.TrimSpace(account), driver.MaxMessage)
}

var gradleBoilerplate = boilerplate(
	`> Task `, `> Run with `, `> Get more help `, `\* Try:`, `FAILURE: Build `, `BUILD (?:FAILED|SUCCESSFUL)`, `\d+ actionable task`,
	`To honour the JVM settings`, `Daemon will be stopped`, `Starting a Gradle Daemon`, `Deprecated Gradle features`, `You can use '--warning-mode`,
	`For more on this, please refer`, `Consider enabling configuration cache`, `\[Incubating\]`,
)

// gradleCommand starts Gradle on the test tasks.
type gradleCommand []string

func (argv gradleCommand) try(ctx context.Context, a driverkit.Attempt) (driver.Report, error) {
	defer removeContainers(ctx, a)
	daemonFlags, daemon, giveBack := borrowDaemon(a.Suite)
	defer giveBack()
	spec := a.Spec(slices.Concat(
		[]string(argv), daemonFlags, []string{"--continue", "-Pconfrun.results=" + a.Results, "-Pconfrun.agent=" + agentOption(a)},
		journal.SaidFlag(a.Request, "-Pconfrun.said="), partsFlag(a, "-Pconfrun.parts="), gradleFilter(a.Unit),
	))
	spec.Servers = daemon // one that outlives its client reports the open tests as skipped
	result, err := proc.Run(ctx, spec)
	if err != nil {
		return driver.Report{}, err
	}
	report := a.Ending(result)
	if daemon != nil && driverkit.Stopped(report) {
		daemon.End() // it may still be running the tests
	}
	report, err = journal.Read(a, report, filepath.Base(argv[0]), gradleComplaint(logs.Tail(a.Log.Name(), 60)), gradleByHand(a.Suite, argv[0]))
	addFixtures(a, &report)
	addLimits(a, &report)
	addFilteredOut(a, &report)
	return report, err
}
