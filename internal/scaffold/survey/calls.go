package survey

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/scaffold/declared"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// call is a declared command that runs tests.
type call struct {
	declared.Command
	runner string
	args   []string
}

// programs gives the runner for the one or two words that start it.
var programs = map[string]string{
	"pytest": "pytest", "py.test": "pytest", "go test": "go", "gotestsum": "go", "cargo test": "nextest", "nextest run": "nextest",
	"gradle": "gradle", "gradlew": "gradle", "mvn": "maven", "mvnw": "maven", "dotnet test": "dotnet",
	"jest": "jest", "vitest": "vitest", "mocha": "mocha",
}

// flagRules list the flags of a runner that decide which tests run and how they are built. The others concern its reports. A name
// that ends in "=" takes a value, and one that ends in "*" has its value joined to it.
type flagRules struct {
	// widening flags add tests, so one command that has them is enough. agreed flags are kept only if all the commands have them.
	widening, agreed string
}

var rulesOf = map[string]flagRules{
	"pytest":  {"-p= --doctest-modules --doctest-glob=", "-c= --import-mode= --ignore= --ignore-glob= --asyncio-mode="},
	"go":      {"", "-short -race -parallel="},
	"nextest": {"--all-features --features= -F= --test-threads=", "--no-default-features --release"},
	"gradle":  {"", "-D* -P*"},
	"maven":   {"-P*", "-D*"},
	"dotnet":  {"", "-c= --configuration="},
}

// callOf finds a runner in a command, past whatever starts it, such as `uv run` or `python -m`.
func callOf(c declared.Command) (call, bool) {
	for i, word := range c.Words {
		if slices.Contains([]string{"install", "add", "echo", "chmod"}, word) {
			break
		}
		program := strings.TrimSuffix(path.Base(word), ".js")
		if (program == "node" || program == "tsx") && slices.Contains(c.Words[i:], "--test") {
			if program == "tsx" {
				return call{c, "node", append([]string{"--import=tsx"}, c.Words[i+1:]...)}, true
			}
			return call{c, "node", c.Words[i+1:]}, true
		}
		for end := i + 1; end <= min(i+2, len(c.Words)); end++ {
			if runner := programs[strings.Join(append([]string{program}, c.Words[i+1:end]...), " ")]; runner != "" {
				found := call{c, runner, c.Words[end:]}
				return found, found.runsTests()
			}
		}
	}
	return call{}, false
}

// runsTests tells a build tool's tests from its other tasks, and any runner's from its benchmarks and examples.
func (c call) runsTests() bool {
	if c.runner != "gradle" && c.runner != "maven" {
		return len(c.args) == 0 || strings.HasPrefix(c.args[0], "-") || !sampleWords.In(c.args[0])
	}
	skips := func(arg string) bool { return arg == "-x" || strings.HasPrefix(arg, "-DskipTests") }
	return !slices.ContainsFunc(c.args, skips) && slices.ContainsFunc(c.args, func(arg string) bool {
		return !strings.HasPrefix(arg, "-") && strings.HasSuffix(strings.ToLower(arg), "test") ||
			slices.Contains([]string{"check", "build", "verify", "install", "package"}, arg)
	})
}

// callsFor gives the commands that run a project's tests: those of CI, or else the usual ones.
func (r *Repository) callsFor(p *Project) (calls []call) {
	for _, commands := range [][]declared.Command{r.declared.CI, r.declared.Usual} {
		for _, command := range commands {
			if c, is := callOf(command); is && c.runner == p.Runner && (inside(c.Dir, p.Dir) || inside(p.Dir, c.Dir)) {
				calls = append(calls, c)
			}
		}
		if len(calls) > 0 {
			break
		}
	}
	return calls
}

// options gives those of the flags that a command has, each with its value.
func (c call) options(flags string) (found [][]string) {
	for i, arg := range c.args {
		for flag := range strings.FieldsSeq(flags) {
			name := strings.TrimRight(flag, "=*")
			switch {
			case arg == name && name != flag && i+1 < len(c.args):
				found = append(found, c.args[i:i+2])
			case arg == flag, strings.HasPrefix(arg, name+"="), strings.HasSuffix(flag, "*") && strings.HasPrefix(arg, name):
				found = append(found, c.args[i:i+1])
			}
		}
	}
	return slices.DeleteFunc(found, func(option []string) bool {
		return strings.Contains(strings.Join(option, " "), "$") || runners.Check(&plan.Transport{Runner: c.runner, Args: option}) != nil
	})
}

func hasOption(options [][]string, option []string) bool {
	return slices.ContainsFunc(options, func(other []string) bool { return slices.Equal(other, option) })
}

// declaredArgs gives the flags with which one run takes all the tests that the commands do.
func (r *Repository) declaredArgs(p *Project, calls []call) []string {
	rules := rulesOf[p.Runner]
	single := ""
	if p.Runner == pytestProject.Runner {
		var repeatable string
		repeatable, single = r.conftestFlags(p)
		rules.widening += repeatable
	}
	var kept [][]string
	for _, c := range calls {
		agreed := lists.Kept(c.options(rules.agreed), func(option []string) bool {
			return !slices.ContainsFunc(calls, func(other call) bool { return !hasOption(other.options(rules.agreed), option) })
		})
		for _, option := range slices.Concat(c.options(rules.widening), agreed) {
			if !hasOption(kept, option) {
				kept = append(kept, option)
			}
		}
	}
	for flag := range strings.FieldsSeq(single) {
		values := lists.Grouped(slices.Concat(lists.Mapped(calls, func(c call) [][]string { return c.options(flag) })...), joined)
		if len(values) > 0 {
			kept = append(kept, values[0][0])
		}
		if len(values) > 1 {
			r.Notef("%s also runs the tests with %s. The config has only %s, so add a transport for each other value.", calls[0].File, joined(values[1][0]), joined(values[0][0]))
		}
	}
	if p.Runner == pytestProject.Runner {
		addopts := call{runner: p.Runner, args: r.pytestRootOf(path.Join(p.Dir, "conftest.py")).options}
		kept = append(kept, markerFlag(calls, addopts.marker("")))
	}
	return slices.Concat(kept...)
}

func joined(option []string) string { return strings.Join(option, " ") }

// declaredTags gives the build tags with which any of the commands runs.
func declaredTags(calls []call) (all []string) {
	for _, c := range calls {
		tags, _ := cutTags(c.args)
		all = lists.Added(all, tags...)
	}
	return all
}

// declares reports whether one of the commands names a file, or a folder that holds it.
func declares(calls []call, file string) bool {
	return slices.ContainsFunc(calls, func(c call) bool {
		return slices.ContainsFunc(c.args, func(arg string) bool { return arg != "" && inside(path.Join(c.Dir, arg), file) })
	})
}

// agreedEnv gives the variables that all the commands have, or all those that run beside a container. It leaves out those that
// tell of one broker, which go to its stack.
func agreedEnv(calls []call) map[string]string {
	if beside := lists.Kept(calls, func(c call) bool { return len(c.Job.Containers) > 0 }); len(beside) > 0 {
		calls = beside
	}
	env := maps.Clone(calls[0].Env)
	maps.DeleteFunc(env, func(name, value string) bool {
		return toolingWords.In(name) || isForOneBroker(name, value) || slices.ContainsFunc(calls, func(c call) bool { return c.Env[name] != value })
	})
	return env
}

// follow gives a project the flags, variables and build that the repository declares for it.
func (r *Repository) follow(p *Project) {
	calls := r.callsFor(p)
	var taken []string
	if len(calls) > 0 {
		args := r.declaredArgs(p, calls)
		p.Args, p.Env = append(p.Args, args...), agreedEnv(calls)
		if len(args) > 0 {
			taken = append(taken, "the flags "+joined(lists.Mapped(args, Quoted)))
		}
		if len(p.Env) > 0 {
			taken = append(taken, "the variables "+strings.Join(slices.Sorted(maps.Keys(p.Env)), ", "))
		}
	}
	if len(taken) > 0 {
		files, _ := lists.Tally(calls, func(c call) []string { return []string{c.File} })
		r.Notef("From %s: %s.", strings.Join(files, " and "), strings.Join(taken, ", and "))
	}
	if p.byFile != nil {
		r.findBuild(p)
	}
}

// Quoted spells an argument for a shell.
func Quoted(arg string) string {
	if arg != "" && !strings.ContainsAny(arg, " \t\n'\"\\$&|;<>()*?[]{}!#~`") {
		return arg
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}
