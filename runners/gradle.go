package runners

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

//go:embed plugins/confrun.init.gradle
var gradleInitScript []byte

var gradleRefusals = toolRefusals{
	"--tests":                         toolSelects,
	"--fail-fast":                     toolStops,
	"-m --dry-run --test-dry-run":     toolRunsNone,
	"-t --continuous --debug-jvm":     toolWaits,
	"--daemon --foreground":           "a daemon would outlive the unit's budget",
	"--configuration-cache":           "a cached configuration would run an earlier attempt's tests",
	"--no-continue -Pconfrun.*":       toolOwn,
	"-p --project-dir -b --buildfile": "set the project's folder with `dir`",
}

type gradleToolchain struct{}

func (gradleToolchain) check(transport *plan.Transport) error { return gradleRefusals.check(transport) }

func (gradleToolchain) filter(_ *plan.Transport, patterns []plan.Pattern) []string {
	var args []string
	for i, name := range jvmNames(patterns) {
		args = append(args, fmt.Sprintf("-Pconfrun.test.%d=%s", i+1, name))
	}
	return args
}

var gradleCompilerError = regexp.MustCompile(`:\d+: error: |^e: `)

func (g gradleToolchain) build(ctx context.Context, suite Suite, log *os.File) (Built, error) {
	if err := g.check(suite.Transport); err != nil {
		return nil, err
	}
	script := filepath.Join(suite.Scratch, "confrun.init.gradle")
	if err := os.WriteFile(script, gradleInitScript, 0o644); err != nil {
		return nil, err
	}
	tasks := suite.Transport.Packages
	if len(tasks) == 0 {
		tasks = []string{"test"}
	}
	argv := slices.Concat([]string{
		jvmProgram(suite, "gradlew", "gradle"), "--no-daemon", "--no-configuration-cache", "--no-watch-fs", "--console=plain",
		"-Dorg.gradle.unsafe.isolated-projects=false", "-Dorg.gradle.problems.report=false",
		"--init-script", script, "-Pconfrun.tasks=" + strings.Join(tasks, ","),
	}, tasks, suite.Transport.Args)

	jdkFile := filepath.Join(suite.Scratch, "jdk") // in which the build names the tests' JDK
	if err := reportedBuild(ctx, suite, log, append(slices.Clone(argv), "-Pconfrun.jdk="+jdkFile), nil, gradleCompilerError); err != nil {
		if said := gradleComplaint(log); said != "" && ctx.Err() == nil && !strings.Contains(said, "Compilation ") {
			return nil, fmt.Errorf("%s failed: %s", filepath.Base(argv[0]), said)
		}
		return nil, err
	}
	jdk, err := os.ReadFile(jdkFile)
	if err != nil {
		return nil, err
	}
	agent, err := jvmBuildAgent(ctx, suite, log, string(jdk))
	return gradleBuilt{suite, argv, agent}, err
}

// gradleComplaint gives Gradle's own account of its failure, or nothing.
func gradleComplaint(log *os.File) string {
	_, said, _ := strings.Cut(logs.Tail(log.Name(), 60), "* What went wrong:")
	said, _, _ = strings.Cut(said, "* Try:")
	return logs.Clean(strings.TrimSpace(said), maxMessage)
}

var gradleBoilerplate = jvmBoilerplate(
	`> Task `, `> Run with `, `> Get more help `, `\* Try:`, `FAILURE: Build `, `BUILD (?:FAILED|SUCCESSFUL)`, `\d+ actionable task`,
	`To honour the JVM settings`, `Daemon will be stopped`, `Deprecated Gradle features`, `You can use '--warning-mode`,
	`For more on this, please refer`, `Consider enabling configuration cache`, `\[Incubating\]`,
)

type gradleBuilt struct {
	suite Suite
	argv  []string
	agent jvmAgent
}

func (b gradleBuilt) Run(ctx context.Context, request Request) (Report, error) {
	run := reportedRun{suite: b.suite, request: request, argv: slices.Concat(
		b.argv,
		[]string{"--continue", "-Pconfrun.results=" + request.Results, "-Pconfrun.agent=" + b.agent.option(request)},
		journalSaidFlag(request, "-Pconfrun.said="),
		gradleToolchain{}.filter(b.suite.Transport, request.Unit.Patterns()),
	)}
	report, err := run.execute(ctx)
	if err != nil {
		return Report{}, err
	}
	report, err = journalRead(run, report, journalTrace, func() string {
		return cmp.Or(gradleComplaint(request.Log), logs.Tail(request.Log.Name(), 3))
	})
	if err != nil {
		return Report{}, err
	}
	b.agent.read(request, &report)
	report.Output = reportedOutput(request, gradleBoilerplate)
	return report, nil
}
