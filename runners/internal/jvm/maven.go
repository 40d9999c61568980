package jvm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/coverage"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results"
	"github.com/confrun/confrun/runners/internal/stale"
)

// Maven is the maven runner.
var Maven = driver.Toolchain{
	Runner:   runnerinfo.Runner{Name: "maven", Keys: []string{"packages", "args"}, Compiles: true, FindsInputs: true},
	Check:    checkWith(mavenRefusals),
	Coverage: coverage.JaCoCo,
	Filter:   mavenFilter,
	Build:    mavenBuild,
	Version:  javaVersion,
	Inputs:   driver.Inputs{Find: mavenInputs},
}

var mavenRefusals = driverkit.Refusals{
	"-Dtest -Dit.test":                 driverkit.Selects,
	"-pl --projects -rf --resume-from": driverkit.UsePackages,
	"-Dsurefire.skipAfterFailureCount -Dfailsafe.skipAfterFailureCount -ff --fail-fast":                               driverkit.StopsEarly,
	"-Dsurefire.rerunFailingTestsCount -Dfailsafe.rerunFailingTestsCount":                                             driverkit.Retries,
	"-DskipTests -Dmaven.test.skip -Dmaven.test.skip.exec":                                                            driverkit.RunsNothing,
	"-Dmaven.surefire.debug -Dmaven.failsafe.debug":                                                                   driverkit.Waits,
	"-Dsurefire.timeout -Dfailsafe.timeout":                                                                           "set the unit's budget with `timeout`",
	"-fae --fail-at-end -l --log-file -Dmaven.test.failure.ignore -Dmaven.ext.class.path -Dsurefire.reportNameSuffix": driverkit.Reserved,
}

// mavenFilter leaves it to the extension to add the POM's own includes and excludes for a rest unit.
func mavenFilter(unit plan.Unit) []string {
	s := driverkit.Select(unit)
	args := []string{"-Dtest=" + strings.Join(selectors("", methodNames(s.Take)), ",")}
	if s.Rest {
		args = append(args, "-Dconfrun.skip="+strings.Join(driverkit.Fitting(selectors("!", wholeMethods(s.Skip))), ","))
	}
	return args
}

// selectors are Surefire's regular expressions, since its plain form matches a class in any package.
// A name's last segment may be a method, a class or a package.
func selectors(sign string, names []string) (selectors []string) {
	// Surefire splits at these before it reads an expression.
	hide := strings.NewReplacer(",", `\x2C`, "#", `\x23`, "!", `\x21`, "%", `\x25`)
	glob := func(text string) string {
		return hide.Replace(driverkit.Regexp(strings.ReplaceAll(text, ".", "/"), `[^/]*`))
	}
	for _, name := range names {
		selectors = append(selectors, sign+`%regex[`+glob(name)+`([/$].*)?\.class]`)
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			selectors = append(selectors, sign+`%regex[`+glob(name[:dot])+`\.class#`+glob(name[dot+1:])+`(\x5B.*)?]`)
		}
	}
	return selectors
}

var (
	mavenComplaint = driverkit.FirstLine(`^\[(?:ERROR|FATAL)\] +(?:[^C ]|C[^O])`) // any but the heading COMPILATION ERROR
	mavenVersion   = regexp.MustCompile(`(?m)^Maven home: (.+)\n.*Java version: \S+,.* runtime: (.+)`)
)

func mavenBuild(ctx context.Context, s driver.Suite, log *os.File) (driver.Built, error) {
	builder, program := driverkit.Builder{Suite: s, Log: log, Complaint: mavenComplaint}, findProgram(s, "mvnw", "mvn")
	output, err := builder.Run(ctx, program, "--batch-mode", "--version")
	if err != nil {
		return nil, err
	}
	version := mavenVersion.FindStringSubmatch(output)
	if version == nil {
		return nil, fmt.Errorf("%s --version names no Maven home and Java runtime; confrun needs Maven 3.6 or later", program)
	}
	home, jdk := version[1], strings.TrimSuffix(version[2], "/jre")
	extension, err := compile(ctx, builder, "extension", jdk, version[0], "-cp", filepath.Join(home, "lib", "*"))
	if err != nil {
		return nil, fmt.Errorf("confrun's Maven extension needs Maven 3.6 or later on a full JDK: %w", err)
	}
	argv := []string{program, "--batch-mode", "-Dmaven.ext.class.path=" + extension, "-Dconfrun.scratch=" + s.Scratch}
	if modules := s.Transport.Packages; len(modules) > 0 {
		argv = append(argv, "--also-make", "--projects", strings.Join(modules, ","))
	}
	argv = slices.Concat(argv, s.Transport.Args, []string{"test"})
	sources := stale.Read(ctx, s.Root)
	if err := mavenCompile(ctx, builder, argv, sources); err != nil {
		return nil, err
	}
	command := mavenCommand{argv, installedCopy(s, sources)}
	built := driverkit.Built{Suite: s, Try: command.try, Measured: readCoverage, Boilerplate: mavenBoilerplate, Untaken: untakenBy(untakenModules)}
	return built, buildAgent(ctx, builder, jdk)
}

// mavenCompile builds the modules. The extension first removes the output of those whose sources have changed.
func mavenCompile(ctx context.Context, builder driverkit.Builder, argv []string, sources stale.Sources) error {
	list := []string{sources.Moved}
	for path, state := range sources.States {
		list = append(list, path, state)
	}
	if err := os.WriteFile(filepath.Join(builder.Scratch, "sources"), []byte(strings.Join(list, "\x00")), 0o644); err != nil {
		return err
	}
	// Surefire and Failsafe run too, on no class, so that the units need not download them.
	argv = append(slices.Clone(argv), "-Dtest=%regex[no-class]")
	_, err := builder.Run(ctx, argv...)
	// The extension makes this file when it has learnt of more output to remove.
	if err == nil && os.Remove(filepath.Join(builder.Scratch, "again")) == nil {
		_, err = builder.Run(ctx, argv...)
	}
	return err
}

// mavenCommand starts Maven on the test phase.
type mavenCommand struct {
	argv      []string
	otherCode string
}

func (m mavenCommand) try(ctx context.Context, a driverkit.Attempt) (driver.Report, error) {
	defer removeContainers(ctx, a)
	folder := filepath.Join(a.Results, "reports")
	if err := os.Mkdir(folder, 0o755); err != nil {
		return driver.Report{}, err
	}
	// Under any policy but --fail-never, a failure in one module drops the tests of those that depend on it.
	own := []string{"--fail-never", "-Dconfrun.results=" + a.Results, "-Dconfrun.agent=" + agentOption(a)}
	report, err := a.Run(ctx, slices.Concat(m.argv, own, partsFlag(a, "-Dconfrun.modules="), mavenFilter(a.Unit)))
	// The extension writes these two files, since the exit code then says nothing.
	_, notBegun := os.Stat(filepath.Join(a.Results, "began"))
	ending, _ := os.ReadFile(filepath.Join(a.Results, "ending"))
	switch {
	case err != nil:
		return driver.Report{}, err
	case driverkit.Stopped(report), string(ending) == "passed":
	case notBegun != nil:
		return driver.Report{}, a.NoTests(filepath.Base(m.argv[0]), report.ExitCode, mavenComplaint(logs.Tail(a.Log.Name(), 400)))
	case string(ending) == "failed":
		report.ExitCode = 1
	default:
		report.Crashed = cmp.Or(mavenCrash(string(ending)), fmt.Sprintf("Maven exited %d before the end of its tests", report.ExitCode))
		report.ExitCode = cmp.Or(report.ExitCode, 1)
	}
	results.ReadSurefire(a.Request, &report, folder)
	addFixtures(a, &report)
	addLimits(a, &report)
	addFilteredOut(a, &report)
	addMavenByHand(a.Suite, m.argv[0], folder, report.Tests)
	report.OtherCode = m.otherCode
	return report, nil
}

var mavenBoilerplate = boilerplate(
	`\[INFO\](?:$| [^R\[]| Re)`, // all but the class that is running, and what Maven 4 marks as [stdout]
	`(?:\[INFO\] \[stdout\] )?\[ERROR\]\s*(?:$|at |-> \[Help |\[Help |To see the full stack|Re-run Maven|For more information|After correcting|mvn <args>|`+
		`Please refer to |See .* for the individual|See dump files|Command was |Error occurred in starting fork|org\.apache\.maven\.)`,
)

// mavenCrash keeps the useful lines of Surefire's long account of a crash.
func mavenCrash(account string) string {
	first, _, _ := strings.Cut(account, "\n")
	if _, crashed, named := strings.Cut(account, "Crashed tests:\n"); named {
		class, _, _ := strings.Cut(crashed, "\n")
		first += " It was running " + class
	}
	return logs.Clean(first, driver.MaxMessage)
}
