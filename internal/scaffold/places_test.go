package scaffold

import "testing"

func TestPackagesHoldWhatTheRunnerWouldRun(t *testing.T) {
	const redis = `getenv("REDIS_URL")`
	for name, c := range map[string]struct {
		files repositoryFiles
		args  []string
		want  []string
	}{
		"a folder is a build's output only beside its build file": {repositoryFiles{
			"go.mod": "module x", "a/a_test.go": `dial("localhost:6379")`, "build/a_test.go": "", "bin/a_test.go": "",
			"web/package.json": "", "web/build/a_test.go": "",
		}, nil, []string{"redis go . [./a] [] on redis", "other go . [./bin ./build] []"}},
		"helpers that the tags shut out need no second build": {repositoryFiles{
			"go.mod": "module x", "a/a_test.go": "//go:build integration\n\n" + goTests(`TestA(t *testing.T) { dial("localhost:6379") }`),
			"b/b_test.go": "//go:build !integration\n\n" + goTests("TestMain(m *testing.M) {}"),
		}, nil, []string{"redis go . [./...] [-tags integration] on redis"}},
		"a second build keeps the user's other flags": {repositoryFiles{
			"go.mod": "module x", "a_test.go": "//go:build soak\n\n" + goTests("TestA(t *testing.T) {}"),
			"b/b_test.go": "//go:build !soak\n\n" + goTests("TestB(t *testing.T) {}"),
		}, []string{"-tags", "soak", "-race"}, []string{"main go . [./...] [-tags soak -race]", "b go . [./b] [-race]"}},
		"all of testpaths, and no example": {repositoryFiles{
			"pytest.ini": "[pytest]\ntestpaths = doc* absent t/unit", "docs/a.rst": "", "t/unit/test_a.py": "", "t/e2e/test_a.py": "", "examples/docker/test_a.py": "",
		}, nil, []string{"main pytest . [t docs] []"}},
		"doctests in a suite that is split": {repositoryFiles{
			"pytest.ini": "[pytest]\naddopts = --doctest-modules", "src/lib.py": ">>> 1", "t/test_a.py": redis,
		}, nil, []string{"main pytest . [src] []", "redis pytest . [t] [] on redis"}},
		"a member that testpaths does not reach": {repositoryFiles{
			"tox.ini": "[pytest]\ntestpaths = t", "t/test_a.py": "", "m/pyproject.toml": "", "m/test_a.py": "",
		}, nil, []string{"m pytest m [] []", "other pytest . [] []"}},
		"a Maven profile that is asked for": {repositoryFiles{
			"pom.xml":   "<project><modules><module>a</module><!-- <module>c</module> --></modules><profiles><profile><id>all</id><modules><module>b/pom.xml</module></modules></profile></profiles></project>",
			"a/pom.xml": "", "b/pom.xml": "", "c/pom.xml": "", "a/src/test/java/A.java": "", "b/src/test/java/B.java": "", "c/src/test/java/C.java": "",
		}, []string{"-Pall"}, []string{"main maven . [a b] [-Pall]"}},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := initIn(t, c.files, Options{Args: c.args})
			same(t, c.want, transports(p))
		})
	}
}

func TestAReportedTestThatTheSurveyMissedGetsAPackage(t *testing.T) {
	p, _ := initIn(t, goRepository([]result{
		{place: "kafka", name: "TestBus/Requeue"}, {place: "kafka", name: "TestBus/Nack"},
		{place: "nats", name: "TestBus/Requeue"}, {place: "nats", name: "TestBus/Nack"}, {place: "venv", name: "TestX"},
	}, ""), Options{})
	same(t, []string{"other/-/rest"}, takers(p, "venv", "TestX"))
}

func TestAClassOfOneNameInTwoModules(t *testing.T) {
	initWith := func(names ...string) ([]string, Result) {
		p, result := initIn(t, repositoryFiles{
			reportFile: junit(results("", names...)),
			"pom.xml":  "<project><modules><module>kafka</module><module>nats</module></modules></project>", "kafka/pom.xml": "", "nats/pom.xml": "",
			"kafka/src/test/java/BusTest.java": "package ex;", "nats/src/test/java/BusTest.java": "package ex;",
		}, Options{})
		return transports(p), result
	}
	got, result := initWith("ex.BusTest.requeue", "ex.BusTest.nack", "ex.BusTest.requeue", "ex.BusTest.nack", "ex.Generated.run")
	same(t, []string{"kafka maven . [kafka] [] ex.BusTest.requeue", "nats maven . [nats] [] ex.BusTest.requeue"}, got)
	wantNotes(t, result, "Found no sources for ex.Generated.run")

	got, result = initWith("ex.BusTest.requeue", "ex.BusTest.nack")
	same(t, []string{"main maven . [] []"}, got)
	wantNotes(t, result, "several packages could hold them")
}
