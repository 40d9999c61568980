package scaffold

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// suite is a place that may hold conformance tests, as an entry under `transports`.
type suite struct {
	broker *broker
	origin string // the file that it was seen in
	score  int    // how much it looks like a conformance suite

	Name      string
	Stack     string
	Runner    string
	Dir       string
	Packages  []string
	Args      []string
	Command   []string
	Framework string
	Platform  string
	Pattern   string
}

// suites lists every place that holds tests.
func (r *repository) suites() []suite {
	var all []suite
	for _, file := range r.files {
		var found []suite
		switch base := path.Base(file); {
		case strings.HasSuffix(base, "_test.go"):
			found = r.goSuites(file)
		case strings.HasSuffix(base, ".csproj"), strings.HasSuffix(base, ".fsproj"):
			found = r.dotnetSuites(file)
		case jvmTestFile.MatchString(file):
			found = r.jvmSuites(file)
		case strings.HasSuffix(base, ".rs"):
			found = r.rustSuites(file)
		case strings.HasSuffix(base, "_test.py"), strings.HasPrefix(base, "test_") && strings.HasSuffix(base, ".py"):
			found = r.pytestSuites(file)
		}
		for _, s := range found {
			s.origin = file
			s.broker = cmp.Or(brokerNamedIn(s.Pattern), brokerNamedIn(file))
			s.score += likeness(file+" "+s.Pattern) * 2
			all = append(all, s)
		}
	}
	return all
}

// likeness counts the words of a conformance suite that the text holds.
func likeness(text string) int {
	text = strings.ToLower(text)
	count := 0
	for _, word := range []string{"conformance", "requeue", "nack", "reject", "redeliver", "delay", "pubsub", "gateway"} {
		if strings.Contains(text, word) {
			count++
		}
	}
	return count
}

// captured gives what the expression's first group takes from the text, or "".
func captured(expression *regexp.Regexp, text string) string {
	if match := expression.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

var (
	goTest      = regexp.MustCompile(`(?ms)^func (Test\w*)\(\w+ \*testing\.T\) \{(?:[^\n]*\}\r?$|.*?^\})`)
	goBuildTags = regexp.MustCompile(`(?m)^//go:build (\w+(?: && \w+)*)\r?$`)
	goSubtests  = regexp.MustCompile(`\.Run\w*\(|\.Test\w*\(`)
)

func (r *repository) goSuites(file string) []suite {
	modules := r.holders(file, "go.mod")
	if len(modules) == 0 {
		return nil
	}
	text := r.read(file)
	base := suite{Runner: "go", Dir: modules[0], Packages: []string{strings.TrimSuffix("./"+within(modules[0], path.Dir(file)), "/.")}}
	tags := slices.DeleteFunc(strings.Split(captured(goBuildTags, text), " && "), func(tag string) bool {
		return slices.Contains([]string{"", "linux", "darwin", "windows", "unix", "cgo", "race", "ignore"}, tag)
	})
	if len(tags) > 0 {
		base.Args = []string{"-tags", strings.Join(tags, ",")}
	}
	var found []suite
	flat := base
	for _, test := range goTest.FindAllStringSubmatch(text, -1) {
		if goSubtests.MatchString(test[0]) {
			parent := base
			parent.Pattern, parent.score = test[1]+"/{{test}}", 1+likeness(test[0])
			found = append(found, parent)
		} else {
			flat.Pattern = "Test{{test}}"
			flat.score += likeness(test[1])
		}
	}
	if flat.Pattern != "" {
		found = append(found, flat)
	}
	return found
}

var (
	dotnetTests      = regexp.MustCompile(`(?i)Microsoft\.NET\.Test\.Sdk|"(xunit|nunit|mstest|tunit)|<IsTestProject>true`)
	dotnetNamespace  = regexp.MustCompile(`<RootNamespace>\s*([\w.]+)\s*<`)
	dotnetFrameworks = regexp.MustCompile(`<TargetFrameworks>(?:[^<]*;)?\s*(net[\w.-]+)[\s;]*<`)
)

func (r *repository) dotnetSuites(file string) []suite {
	text := r.read(file)
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if !dotnetTests.MatchString(text) && !strings.HasSuffix(name, "Tests") {
		return nil
	}
	s := suite{
		Runner: "dotnet", Dir: ".", Packages: []string{file}, Framework: captured(dotnetFrameworks, text),
		Pattern: cmp.Or(captured(dotnetNamespace, text), name) + ".*.{{test}}",
	}
	if dirs := r.holders(file, "global.json"); len(dirs) > 0 && strings.Contains(r.read(path.Join(dirs[0], "global.json")), "Microsoft.Testing.Platform") {
		s.Platform = "mtp"
		if strings.Contains(text, "xunit.v3") {
			s.Platform = "mtp-xunit"
		}
	}
	return []suite{s}
}

var jvmTestFile = regexp.MustCompile(`^(.*/)?src/(test|\w+Test)/(?:java|kotlin|groovy|scala)/(.*(?:Test|Tests|IT|Spec))\.\w+$`)

func (r *repository) jvmSuites(file string) []suite {
	parts := jvmTestFile.FindStringSubmatch(file)
	module, sourceSet, class := path.Clean(parts[1]), parts[2], strings.ReplaceAll(parts[3], "/", ".")
	s := suite{Pattern: class + ".{{test}}", score: likeness(r.read(file))}
	gradle := slices.Concat(r.holders(file, "settings.gradle", "settings.gradle.kts"), r.holders(file, "build.gradle", "build.gradle.kts"))
	maven := r.holders(file, "pom.xml")
	switch {
	case len(gradle) > 0:
		s.Runner, s.Dir = "gradle", gradle[0]
		if task := path.Join(within(s.Dir, module), sourceSet); task != "test" {
			s.Packages = []string{":" + strings.ReplaceAll(task, "/", ":")}
		}
	case len(maven) > 0:
		s.Runner, s.Dir = "maven", maven[len(maven)-1]
		if module != s.Dir {
			s.Packages = []string{within(s.Dir, module)}
		}
	default:
		return nil
	}
	return []suite{s}
}

var (
	rustTest  = regexp.MustCompile(`#\[(\w+::)?(test|rstest)\b`)
	crateName = regexp.MustCompile(`(?m)^\[package\][^\[]*?^name\s*=\s*"([^"]+)"`)
)

func (r *repository) rustSuites(file string) []suite {
	crates := r.holders(file, "Cargo.toml")
	text := r.read(file)
	if len(crates) == 0 || !rustTest.MatchString(text) {
		return nil
	}
	s := suite{Runner: "nextest", Dir: crates[len(crates)-1], score: likeness(text)}
	crate := captured(crateName, r.read(path.Join(crates[0], "Cargo.toml")))
	if crate != "" && len(crates) > 1 {
		s.Packages = []string{crate}
	}
	// Each file in tests/ is a binary of its own. Tests beside the code are in some module of the crate's.
	s.Pattern = cmp.Or(crate, "*") + ".*::{{test}}"
	if dir, base := path.Split(within(crates[0], file)); dir == "tests/" {
		s.Pattern = cmp.Or(crate, "*") + "::" + strings.TrimSuffix(base, ".rs") + ".{{test}}"
	}
	return []suite{s}
}

var pytestClass = regexp.MustCompile(`(?m)^class (Test\w*)`)

func (r *repository) pytestSuites(file string) []suite {
	dir := append(r.holders(file, "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"), ".")[0]
	text := r.read(file)
	scope := strings.ReplaceAll(strings.TrimSuffix(within(dir, file), ".py"), "/", ".")
	if class := captured(pytestClass, text); class != "" {
		scope += "." + class
	}
	return []suite{{Runner: "pytest", Dir: dir, Packages: []string{within(dir, file)}, Pattern: scope + ".test_{{test}}", score: likeness(text)}}
}
