package survey

import (
	"fmt"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

func pom(inner string) string {
	return `<?xml version="1.0" encoding="ISO-8859-1"?><project><name>Andr` + "\xe9</name>" + inner + "</project>"
}

func TestWhichTestsAreTaken(t *testing.T) {
	const test, suite, crate = "TestA(t *testing.T) {}", `describe("a", () => {})`, "[package]\nversion = \"1\"\nname = "
	maven := files{
		"pom.xml": pom(`<modules><module>a</module><!-- <module>c</module> --></modules><profiles>
<profile><id>all</id><modules><module>b/pom.xml</module></modules></profile>
<profile><id>usual</id><activation><activeByDefault>true</activeByDefault></activation><modules><module>d</module></modules></profile></profiles>`),
	}
	for _, module := range []string{"a", "b", "c", "d"} {
		maven[module+"/pom.xml"], maven[module+"/src/test/java/A.java"] = "", ""
	}
	tagged := files{"go.mod": "module x", "a_test.go": goFile("//go:build integration && linux\r", test), "b/b_test.go": goFile("// +build soak", test)}
	for name, c := range map[string]struct {
		files      files
		args       string
		want, note string
	}{
		"a folder is a build's output only beside its build file": {files: files{
			"go.mod": "module x", "build/a_test.go": "", "web/package.json": "", "web/build/a_test.go": "", "soak/a_test.go": goFile("//go:build soak", test),
			"vendor/a_test.go": "", ".cache/a_test.go": "", "_old/a_test.go": "", "other/a_plan9_test.go": "",
		}, want: "go . [] []", note: "build tags soak"},
		"a tag that is named like integration tests": {files: tagged, want: "go . [] [-tags integration]", note: "`-- -tags soak`"},
		"the user's tags in place of those":          {files: tagged, args: "-tags=soak", want: "go . [] [-tags=soak]"},
		"a second build for the tests that the tags shut out": {files: files{
			"go.mod": "module x", "a_test.go": goFile("//go:build soak", test), "b/b_test.go": goFile("//go:build !soak", test),
		}, args: "-tags soak -race", want: "go . [] [-tags soak -race]; go . [./b] [-race]", note: "go does not build b/b_test.go"},
		"none for helpers": {files: files{
			"go.mod": "module x", "a_test.go": goFile("//go:build e2e", test), "b/b_test.go": goFile("//go:build !e2e", "TestMain(m *testing.M) {}"),
		}, want: "go . [] [-tags e2e]"},
		"no example": {files: files{"go.mod": "module x", "a_test.go": "", "examples/a/go.mod": "module y", "examples/a/a_test.go": ""},
			want: "go . [] []", note: "Left out the tests in examples/a (go)"},
		"the language that CI tests":         {files: files{"go.mod": "module x", "kafka_test.go": "", "test_a.py": "", ciFile: job("", "pytest")}, want: "pytest . [] []"},
		"or else that of the brokers' tests": {files: files{"go.mod": "module x", "a_test.go": "", "b_test.go": "", "test_kafka.py": ""}, want: "pytest . [] []"},
		"or else that of the most tests":     {files: files{"go.mod": "module x", "a_test.go": "", "test_a.py": "", "b_test.py": ""}, want: "pytest . [] []"},

		"all of testpaths, integration tests outside it, and no example": {files: files{
			"pytest.ini": "[pytest]\ntestpaths = doc* absent t/unit", "docs/a.rst": "", "t/unit/test_a.py": "", "t/e2e/test_a.py": "", "examples/docker/test_a.py": "",
		}, want: "pytest . [t docs] []"},
		"a member that testpaths does not reach": {files: files{
			"tox.ini": "[pytest]\ntestpaths = t", "t/test_a.py": "", "m/pyproject.toml": "", "m/test_a.py": "",
		}, want: "pytest m [] []; pytest . [] []"},
		"python_files": {files: files{
			"py/pyproject.toml": "[tool.pytest.ini_options]\npython_files = [\n  \"check_*.py\",\n]", "py/t/check_a.py": "",
		}, want: "pytest py [] []"},
		"doctests": {files: files{"setup.cfg": "[tool:pytest]\naddopts = --doctest-modules", "lib.py": ">>> 1"}, want: "pytest . [] []"},

		"Maven's usual modules":       {files: maven, want: "maven . [] []"},
		"a profile that is asked for": {files: maven, args: "-Pall", want: "maven . [a b d] [-Pall]"},
		"Gradle's other source sets, if they are integration tests": {files: files{
			"settings.gradle.kts": "", "bus/build.gradle.kts": "", "bus/src/integrationTest/kotlin/A.kt": "", "bus/src/soakTest/java/A.java": "",
		}, want: "gradle . [:bus:integrationTest] []"},
		"a Cargo workspace": {files: files{"Cargo.toml": "[workspace]", "a/Cargo.toml": crate + `"a"`, "a/tests/it.rs": ""}, want: "nextest . [] []"},
		"one that is a package too": {files: files{
			"Cargo.toml": crate + "\"top\"\n[workspace]", "src/lib.rs": "#[tokio::test]", "a/Cargo.toml": crate + `"a"`, "a/tests/it.rs": "", "b/Cargo.toml": crate + `"b"`, "b/src/lib.rs": "",
		}, want: "nextest . [a top] []"},
		"dotnet": {files: files{
			"global.json": `{"test": {"runner": "Microsoft.Testing.Platform"}}`, "src/A.csproj": "<Project/>", "kit/KitTests.csproj": "<IsTestProject>false",
			"t/B.csproj": "\ufeff" + `<PackageReference Include="xunit.v3"/><TargetFrameworks>net8.0;net9.0</TargetFrameworks>`,
		}, want: "dotnet . [t/B.csproj] [] net9.0 mtp-xunit"},

		"a script's files and loaders, without its filters and reports": {files: files{
			"package.json": `{"scripts": {"test": "npm run lint && c8 mocha --bail -R spec -r ts-node/register --exit 'test/**/*.ts' && echo done"}}`,
			"test/a/b.ts":  suite, "spec/README.md": "",
		}, want: "mocha . [] [-r ts-node/register --exit test/**/*.ts]"},
		"a workspace whose root runs the tests": {files: files{
			"package.json": `{"scripts": {"test": "vitest run --coverage --config=all.mts"}}`, "packages/bus/package.json": `{}`, "packages/bus/src/bus.test.ts": suite,
		}, want: "vitest . [] [--config=all.mts]"},
		"a runner among the dependencies, and tests under any name": {files: files{"lib/package.json": `{"devDependencies": {"jest": "30"}}`, "lib/bus.check.js": suite}, want: "jest lib [] []"},
		"no tests in dist": {files: files{"package.json": `{"devDependencies": {"jest": "30"}}`, "dist/a.test.js": suite}},
		"node through tsx, with its glob spelled out": {files: files{
			"package.json": `{"scripts": {"test:all": "tsx --test --test-only test/*.ts"}}`, "test/a.ts": suite,
		}, want: "node . [test/a.ts] [--import=tsx]"},
		"a script that the test script calls": {files: files{
			"package.json": `{"scripts": {"unit": "node --test --test-concurrency=1 test/a.js", "test": "eslint && npm run unit"}}`, "test/a.js": suite,
		}, want: "node . [] [--test-concurrency=1 test/a.js]"},
		"node with no script": {files: files{"package.json": "damaged", "a.test.mjs": `import test from "node:test"; test("a")`}, want: "node . [] []"},
	} {
		t.Run(name, func(t *testing.T) {
			r := surveyed(t, c.files, strings.Fields(c.args)...)
			same(t, c.want, projectsOf(r))
			wantNote(t, r.Notes, c.note)
		})
	}
}

func TestOnlyAProjectsOwnFilesArePlaces(t *testing.T) {
	r := surveyed(t, files{
		"go.mod": "module x", "build/a_test.go": "", "web/package.json": "", "web/build/a_test.go": "",
		"vendor/a_test.go": "", ".cache/a_test.go": "", "_old/a_test.go": "", "other/a_plan9_test.go": "",
	})
	same(t, []string{"build"}, lists.Mapped(r.Places(), (*Place).Path))
}

func TestPathsNarrowTheSuiteAndTheOthersAreLeftOut(t *testing.T) {
	const jest = `{"scripts": {"test": "jest"}}`
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"pytest": {files{"t/in/test_a.py": "", "t/out/test_a.py": "", "t/out/deep/test_b.py": ""}, "[t/in] [t/out]"},
		"Go":     {files{"go.mod": "module x", "t/in/a_test.go": "", "t/out/a_test.go": "", "test_a.py": "", "test_b.py": "", "test_c.py": ""}, "[./t/in] [./t/out]"},
		"Jest":   {files{"package.json": jest, "t/in/a.test.js": `it("a")`, "b.test.js": `it("a")`}, "[t/in/] [b.test.js]"},
		"Jest, which finds a folder anywhere in a path": {
			files{"package.json": jest, "t/in/a.test.js": `it("a")`, "old/t/in/b.test.js": `it("a")`}, "[t/in/a.test.js] [old/t/]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := open(t, c.files)
			r.Paths = []string{"t/in"}
			r.ChooseSuite(nil)
			p := r.Projects[0]
			same(t, c.want, fmt.Sprint(p.Packages(p.Places), p.LeftPackages()))
		})
	}
}

func TestWhatOnlyTheToolFoundIsTakenUnlessItWasPassedOver(t *testing.T) {
	r := open(t, files{"t/test_a.py": "", "t/examples/pytest.ini": "", "t/examples/test_a.py": ""})
	r.Paths = []string{"t"}
	r.ChooseSuite(nil)
	p := r.Projects[0]
	r.Account(p, []string{"t/test_a.py", "t/guide.rst", "docs/guide.rst", "t/examples/test_a.py"})
	same(t, "[t/test_a.py t/guide.rst] [docs t/examples]", fmt.Sprint(lists.Mapped(p.Places, (*Place).Path), p.LeftOut()))
}

func TestGoListsOnlyTheNamesThatItsSourcesSpellOut(t *testing.T) {
	r := surveyed(t, files{"go.mod": "module x", "a_test.go": goFile("",
		"TestPlain(t *testing.T) {}", "Testable() {}", "ExampleBus() {}", "TestMain(m *testing.M) {}", "(s *S) TestMethod() {}",
		`TestNested(t *testing.T) { t.Run("in order", a); t.Run("b", func(t *testing.T) { t.Run("c", c) }) }`,
		"TestTable(t *testing.T) { t.Run(name, a) }", "TestHelper(t *testing.T) { tests.TestPubSub(t) }",
	)})
	same(t, []string{"TestPlain", "TestNested/in_order", "TestNested/b/c"}, r.Projects[0].Sources()[0].Listed())
}

func TestAGoTestThatASecondBuildHasTooIsSetApart(t *testing.T) {
	const integration = "//go:build integration"
	r := surveyed(t, files{
		"go.mod": "module x", "a_test.go": goFile(integration, "TestA() {}"), "b_test.go": goFile(integration, "TestB() {}"),
		"c_test.go": goFile("//go:build !integration", "TestA() {}"),
	})
	same(t, []bool{true, false}, lists.Mapped(r.Projects[0].Sources(), func(s *Source) bool { return s.Apart }))
}
