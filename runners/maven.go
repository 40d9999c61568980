package runners

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

var mavenRefusals = toolRefusals{
	"-Dtest":                           toolSelects,
	"-pl --projects -rf --resume-from": toolPackages,
	"-Dsurefire.skipAfterFailureCount -ff --fail-fast":     toolStops,
	"-Dsurefire.rerunFailingTestsCount":                    toolRepeats,
	"-DskipTests -Dmaven.test.skip -Dmaven.test.skip.exec": toolRunsNone,
	"-Dmaven.surefire.debug":                               toolWaits,
	"-Dsurefire.timeout":                                   "set the unit's budget with `timeout`",
	"-fae --fail-at-end -l --log-file -Dmaven.test.failure.ignore -Dmaven.ext.class.path -Dsurefire.reportNameSuffix": toolOwn,
}

type mavenToolchain struct{}

func (mavenToolchain) check(transport *plan.Transport) error { return mavenRefusals.check(transport) }

// filter uses Surefire's regular expressions, since its plain form matches a class in any package.
// A name's last segment may be a method, a class or a package.
func (mavenToolchain) filter(_ *plan.Transport, patterns []plan.Pattern) []string {
	// Surefire splits at these before it reads an expression.
	hide := strings.NewReplacer(",", `\x2C`, "#", `\x23`, "!", `\x21`, "%", `\x25`)
	glob := func(text string) string { return hide.Replace(toolGlob(strings.ReplaceAll(text, ".", "/"), `[^/]*`)) }
	var selectors []string
	for _, name := range jvmNames(patterns) {
		selectors = append(selectors, `%regex[`+glob(name)+`([/$].*)?\.class]`)
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			selectors = append(selectors, `%regex[`+glob(name[:dot])+`\.class#`+glob(name[dot+1:])+`(\x5B.*)?]`)
		}
	}
	return []string{"-Dtest=" + strings.Join(selectors, ",")}
}

var mavenError = regexp.MustCompile(`^\[(?:ERROR|FATAL)\] +(?:[^C ]|C[^O])`) // any but the heading COMPILATION ERROR

func (m mavenToolchain) build(ctx context.Context, suite Suite, log *os.File) (Built, error) {
	if err := m.check(suite.Transport); err != nil {
		return nil, err
	}
	program := jvmProgram(suite, "mvnw", "mvn")
	extension, jdk, err := mavenExtension(ctx, suite, log, program)
	if err != nil {
		return nil, err
	}
	agent, err := jvmBuildAgent(ctx, suite, log, jdk)
	if err != nil {
		return nil, err
	}
	argv := []string{program, "--batch-mode", "-Dmaven.ext.class.path=" + extension, "-Dconfrun.scratch=" + suite.Scratch}
	if modules := suite.Transport.Packages; len(modules) > 0 {
		argv = append(argv, "--also-make", "--projects", strings.Join(modules, ","))
	}
	argv = slices.Concat(argv, suite.Transport.Args, []string{"test"})
	// Surefire runs too, on no class, so that the units need not download it.
	if err := reportedBuild(ctx, suite, log, append(slices.Clone(argv), "-Dtest=%regex[no-class]"), nil, mavenError); err != nil {
		return nil, err
	}
	return mavenBuilt{suite, argv, agent}, nil
}

type mavenBuilt struct {
	suite Suite
	argv  []string
	agent jvmAgent
}

func (b mavenBuilt) Run(ctx context.Context, request Request) (Report, error) {
	run := reportedRun{
		suite: b.suite, request: request, folder: filepath.Join(request.Results, "reports"),
		own: "*/TEST-*.xml", // TestNG puts reports of its own beside Surefire's
		// Under any other policy a failure in one module drops the tests of those that depend on it.
		argv: slices.Concat(b.argv, []string{"--fail-never", "-Dconfrun.results=" + request.Results, "-Dconfrun.agent=" + b.agent.option(request)},
			mavenToolchain{}.filter(b.suite.Transport, request.Unit.Patterns())),
	}
	if err := os.Mkdir(run.folder, 0o755); err != nil {
		return Report{}, err
	}
	report, err := run.execute(ctx)
	if err != nil {
		return Report{}, err
	}
	_, notBegun := os.Stat(filepath.Join(request.Results, "began"))
	ending, _ := os.ReadFile(filepath.Join(request.Results, "ending"))
	switch {
	case cmp.Or(report.TimedOut, report.LogLimit, report.Crashed) != "", string(ending) == "passed":
	case notBegun != nil:
		said := cmp.Or(reportedComplaint(request.Log.Name(), 0, mavenError), logs.Tail(request.Log.Name(), 3))
		return Report{}, fmt.Errorf("%s exited %d before any test: %s", filepath.Base(b.argv[0]), report.ExitCode, said)
	case string(ending) == "failed":
		report.ExitCode = 1
	default:
		report.Crashed = cmp.Or(mavenBreak(string(ending)), fmt.Sprintf("Maven exited %d before the end of its tests", report.ExitCode))
		report.ExitCode = cmp.Or(report.ExitCode, 1)
	}
	run.read(&report)
	b.agent.read(request, &report)
	report.Output = reportedOutput(request, mavenBoilerplate)
	return report, nil
}

var mavenBoilerplate = jvmBoilerplate(
	`\[INFO\](?:$| [^R]| Re)`, // all but the class that is running
	`\[ERROR\]\s*(?:$|at |-> \[Help |\[Help |To see the full stack|Re-run Maven|For more information|After correcting|mvn <args>|`+
		`Please refer to |See .* for the individual|See dump files|Command was |Error occurred in starting fork|org\.apache\.maven\.)`,
)

// mavenBreak keeps the useful lines of Surefire's long account of a crash.
func mavenBreak(account string) string {
	first, _, _ := strings.Cut(account, "\n")
	if _, crashed, named := strings.Cut(account, "Crashed tests:\n"); named {
		class, _, _ := strings.Cut(crashed, "\n")
		first += " It was running " + class
	}
	return logs.Clean(first, maxMessage)
}
