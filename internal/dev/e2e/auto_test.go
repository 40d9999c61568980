package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestAutoTakesWhatGoTestsAreBuiltFrom(t *testing.T) {
	t.Parallel()
	newDrivers(t).wantAffected(map[string]string{
		"true": "",
		"for f in README.md app/README.md app/a/README.md; do echo x >>$f; done": "",
		"echo // >>app/core/core_test.go; echo // >>app/spare/spare.go":          "",
		"echo // >>app/core/core.go":                                             "a b",
		"echo package core >app/core/new_windows.go":                             "a b",
		"mv app/core/core.go app/core/moved.go":                                  "a b",
		"echo // >>lib/lib.go":                                                   "b",
		"echo x >>app/a/assets/text.md":                                          "a",
		"rm app/a/assets/text.md":                                                "a",
		"echo x >app/b/testdata/new.md":                                          "a b c",
		"rm shared/early.txt":                                                    "a b c",
		"mkdir app/c/d; echo package d >app/c/d/d_test.go":                       "c",
		"cd app && go get example.test/client@v1.1.0":                            "c",
		"cd app && go mod edit -go=1.23":                                         "a b c",
		"go work init app lib":                                                   "a b c",
		"echo broken >>app/go.mod; echo x >>README.md":                           "a b c",
		"rm -r app/core":                                                         "a b",
		"sed -i.old 's/\\[.\\/b\\]/&, args: [-short]/' confrun.yaml; rm *.old":   "b",
		"echo 'timeout: 1m' >>confrun.yaml":                                      "",
	})
}

func TestAutoFollowsTheGoCodeOfAnEmbeddedBroker(t *testing.T) {
	t.Parallel()
	c := newDrivers(t)
	c.write(map[string]string{
		"confrun.yaml": strings.Replace(driversConfig, "b: {", "b: {stack: own, ", 1) +
			"stacks: {own: {process: [go, -C, app, run, ./broker], ready: [{probe: log, line: up}]}}\n",
		"app/broker/main.go": "package main\nimport _ \"example.test/app/spare\"\nfunc main() {}\n",
	})
	actionsCommit(c)
	c.wantAffected(map[string]string{"echo // >>app/spare/spare.go": "b"})
}

func TestAGoTestThatReadsBeyondItsSourcesEarnsNothing(t *testing.T) {
	t.Parallel()
	const config = `{version: 1, classes: {all: {behaviours: {B-1: {test: Reads}}}}, transports: {t: {runner: go, packages: [./suite], name: "Test{{test}}", sources: [auto]}}}`
	c := newCheckout(t, map[string]string{
		"confrun.yaml": config, "go.mod": "module example.test/suite\ngo 1.24\n", ".gitignore": "local.txt", "local.txt": "", "data/[1].md": "", "spare/spare.go": "package spare", "linked/in": "",
		"suite/a_test.go": `package suite
import ("os"; "strings"; "testing")
func TestReads(t *testing.T) {
	up := func(name string) string { return strings.Repeat(".", 2) + "/" + strings.ToLower(name) }
	os.ReadFile(up("DATA/[1].MD"))
	os.ReadFile(up("LOCAL.TXT"))
	os.ReadFile(strings.ToLower("TESTDATA/LINK/IN"))
	os.ReadDir(up("SPARE"))
	os.ReadFile(up("SPARE/SPARE.GO"))
	t.Chdir(t.TempDir())
	os.WriteFile("own", nil, 0o644)
}`,
	})
	c.shell("mkdir suite/testdata && ln -s ../../linked suite/testdata/link")
	const line = `sources: ["auto", "data/[[]1].md", "spare/spare.go"]`
	c.run("exec").want(3, "undeclared-source", line)
	c.run("record").want(4)
	c.tryDefer("t/default", "B-1").want(4)
	c.run("exec", "--resume").want(3)

	c.write(map[string]string{"confrun.yaml": strings.Replace(config, "sources: [auto]", line, 1)})
	c.run("exec").want(0)
	c.run("record").want(0)
	c.write(map[string]string{"data/[1].md": "new"})
	c.run("plan").want(0, "data/[1].md changed")
	c.run("status").want(0, "Stale evidence (1)", "data/[1].md changed")
}

func autoConfig(runner string, packages map[string]string) string {
	config := "version: 1\nclasses: {all: {behaviours: {B-1: {test: x}}}}\ntransports:\n"
	for _, name := range []string{"a", "b"} {
		config += fmt.Sprintf("  %s: {runner: %s, packages: [%q], sources: [auto], name: \"%[1]s.{{test}}\"}\n", name, runner, packages[name])
	}
	return config
}

// In each project a depends on core, which depends on base, and b on neither.
func TestAutoTakesAModuleAndThoseThatItDependsOn(t *testing.T) {
	t.Parallel()
	pom := func(artifact, more string) string {
		return "\ufeff<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><project><parent><artifactId>parent</artifactId></parent><artifactId>" + artifact + "</artifactId>" + more + "</project>"
	}
	uses := func(artifact string) string {
		return "<dependencies><dependency><artifactId>" + artifact + "</artifactId></dependency></dependencies>"
	}
	crate := func(name, more string) string {
		return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[dependencies]\n" + more
	}
	for runner, project := range map[string]struct {
		needs, build, code string
		packages           map[string]string
		files              map[string]string
	}{
		"maven": {"", "pom.xml", "java", map[string]string{"a": "a", "b": ":b"}, map[string]string{
			"pom.xml": "<project><artifactId>parent</artifactId><modules><module>a</module><module>b</module><module>core</module><module>base</module></modules>" +
				"<dependencyManagement>" + uses("core") + "</dependencyManagement></project>",
			"a/pom.xml": pom("a", uses("core")), "b/pom.xml": pom("b", ""), "core/pom.xml": pom("core", uses("base_${scala}")), "base/pom.xml": pom("base_2.13", ""),
		}},
		"dotnet": {"", "Directory.Build.props", "cs", map[string]string{"a": "a", "b": "b/b.csproj"}, map[string]string{
			"Directory.Build.props": "<Project><PropertyGroup><Top>$(MSBuildThisFileDirectory)</Top></PropertyGroup></Project>",
			"a/a.csproj":            `<Project><ProjectReference Condition="false" Include="..\core\core.csproj" /></Project>`, "b/b.csproj": "<Project/>",
			"core/core.csproj": `<Project><ProjectReference Include="$(Top)base/base.csproj" /></Project>`, "base/base.csproj": "<Project/>",
		}},
		"nextest": {"cargo", "Cargo.toml", "rs", map[string]string{"a": "a", "b": "b"}, map[string]string{
			"Cargo.toml": "[workspace]\nmembers = [\"./a\", \"./b\", \"./core\", \"./base\"]\nresolver = \"2\"\n", ".gitignore": "Cargo.lock\n",
			"a/Cargo.toml": crate("a", `kernel = { path = "../core" }`), "b/Cargo.toml": crate("b", ""),
			"core/Cargo.toml": crate("kernel", `base = { path = "../base" }`), "base/Cargo.toml": crate("base", ""),
			"a/src/lib.rs": "", "b/src/lib.rs": "", "core/src/lib.rs": "", "base/src/lib.rs": "",
		}},
		"jest": {"", "package.json", "ts", map[string]string{"a": "a/", "b": "b/"}, map[string]string{
			"package.json": "{}", "pnpm-workspace.yaml": "packages: ['*']", "b/package.json": `{"name": "b"}`, "base/package.json": `{"name": "base"}`,
			"a/package.json": `{"name": "a", "devDependencies": {"@bus/core": "workspace:*"}}`, "core/package.json": `{"name": "@bus/core", "dependencies": {"kernel": "file:../base"}}`,
		}},
		"gradle": {"gradle", "build.gradle", "kt", map[string]string{"a": ":a:test", "b": ":b:test"}, map[string]string{
			"settings.gradle": "include 'a', 'b', 'core', 'base'", "build.gradle": "subprojects { apply plugin: 'java' }", ".gitignore": ".gradle\nbuild/\n",
			"a/build.gradle": "dependencies { implementation project(':core') }", "core/build.gradle": "dependencies { implementation project(':base') }",
		}},
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			testenv.NeedTool(t, strings.Fields(project.needs)...)
			c := newCheckout(t, project.files)
			c.write(map[string]string{
				"confrun.yaml": autoConfig(runner, project.packages), "README.md": "", "shared/cases.json": "",
				"a/code." + project.code: "", "base/code." + project.code: "", "b/code." + project.code: `open("../docs/usage.md")`, "docs/usage.md": "",
			})
			actionsCommit(c)
			c.run("down").want(0) // which makes the store, and so keeps the toolchain's answer
			c.wantAffected(map[string]string{
				"echo x >>README.md": "", "echo x >>docs/usage.md": "b", "echo x >>base/code." + project.code: "a", "echo x >b/new." + project.code: "b",
				"echo x >>shared/cases.json": "a b", "echo x >base/cases.json": "a b", "echo >>" + project.build: "a b",
			})
		})
	}
}

func TestSourcesThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{"a/a.csproj": `<Project><ProjectReference Include="$(Elsewhere)/b.csproj" /></Project>`})
	for transport, says := range map[string]string{
		`runner: pytest, dir: a, sources: [auto]`:  `such as ["a/**", "!**/*.md"]`,
		`runner: pytest, sources: [a, cor/**]`:     `"cor/**", in the sources of transport t, matches no file`,
		`runner: pytest, sources: [a, "!a"]`:       "hold no file",
		`runner: pytest, sources: []`:              "takes no file",
		`runner: pytest, sources: ["!**/*.md", a]`: "put it last",
		`runner: pytest, sources: [/a/**]`:         "starts with /",
		`runner: pytest, sources: ["a/[b"]`:        "never closed",
		`runner: pytest, sources: ['a\a.csproj']`:  "backslash",
	} {
		c.write(map[string]string{"confrun.yaml": "version: 1\nclasses: {all: {behaviours: {B-1: {test: x}}}}\ntransports:\n  t: {name: '{{test}}', " + transport + "}\n"})
		c.run("exec").want(2, "confrun.yaml:4: ", says)
	}
}

func TestWhereOnlyMSBuildCanTellEveryFileCounts(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{
		"confrun.yaml": autoConfig("dotnet", map[string]string{"a": "a", "b": "b"}), "core/core.csproj": "<Project/>", "core/Shared.cs": "", "other/other.csproj": "<Project/>",
		"a/a.csproj": `<Project><ProjectReference Include="$(Elsewhere)/b.csproj" /></Project>`, "b/b.csproj": `<Project><Compile Include="..\core\Shared.cs" /></Project>`,
	})
	actionsCommit(c)
	c.wantAffected(map[string]string{"echo x >other/New.cs": "a", "echo x >>core/Shared.cs": "a b"})
}

func TestAPOMThatTakesSourcesFromOutsideItsFolderKeepsAllCode(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{
		"confrun.yaml": autoConfig("maven", map[string]string{"a": "a", "b": "b"}), "core/pom.xml": "<project><artifactId>core</artifactId></project>",
		"pom.xml":   "<project><artifactId>all</artifactId><modules><module>a</module><module>b</module><module>core</module></modules></project>",
		"a/pom.xml": "<project><artifactId>a</artifactId><build><testSourceDirectory>../core/src/test/java</testSourceDirectory></build></project>",
		"b/pom.xml": "<project><artifactId>b</artifactId><parent><relativePath>../pom.xml</relativePath></parent></project>",
	})
	actionsCommit(c)
	c.wantAffected(map[string]string{"echo x >core/Shared.java": "a"})
}
