package runners_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// contractFixtures are the tests that TestContract adds to a runner's project, for the rules on what is a test's own.
// A name is empty where the framework has no such thing.
type contractFixtures struct {
	files   map[string]string
	cleanUp string // passes, and then its clean-up throws
	shared  string // a fixture that it shares with other tests throws
	reason  string // skips, for the reason "harness: no broker"
	prints  string // prints "harness: no broker", and skips
	// overrunsOnce passes its time limit, and on a retry makes the file that CONTRACT_MARK names.
	overrunsOnce string
}

// contractFixtureNames hold all of those tests, under any runner.
var contractFixtureNames = []string{"fixtures", "TestFixtures", "suite::fixtures"}

const goFixtures = `package suite
import ("fmt"; "testing")
func TestFixtures(t *testing.T) {
	t.Run("shared", func(t *testing.T) { t.Run("runs", func(*testing.T) {}); t.Error("the fixture threw") })
	t.Run("prints", func(t *testing.T) { fmt.Println("harness: no broker"); t.Skip() })
}
`

const pythonFixtures = `import os
import time

import pytest

tries = []


@pytest.fixture
def queue():
    yield
    raise OSError("the fixture threw")


@pytest.fixture(scope="module")
def broker():
    raise OSError("the fixture threw")


def clean_up(queue):
    pass


def shared(broker):
    pass


def reason():
    pytest.skip("harness: no broker")


def prints():
    print("harness: no broker")
    pytest.skip()


@pytest.mark.timeout(1, func_only=True)
def overruns_once():
    tries.append(1)
    time.sleep(600 if len(tries) == 1 else 0)
    open(os.environ["CONTRACT_MARK"], "w").close()
`

// The fixture's settings limit a test of this name.
const rustFixtures = `#[test]
fn overruns() {
    let mark = std::env::var("CONTRACT_MARK").unwrap();
    if std::fs::File::create_new(mark.clone() + "-tried").is_ok() {
        std::thread::sleep(std::time::Duration::from_secs(600));
    }
    std::fs::write(mark, "").unwrap();
}
`

func javaScriptFixtures(preamble, beforeAll, skip string) contractFixtures {
	fixtures := contractFixtures{cleanUp: "fixtures.clean-up.runs", shared: "fixtures.shared.runs", overrunsOnce: "fixtures.overruns once"}
	if skip != "" {
		fixtures.reason = "fixtures.skipping.runs"
	}
	fixtures.files = map[string]string{"fixtures.test.js": preamble + `
		const fail = () => { throw new Error("the fixture threw"); };
		describe("fixtures", () => {
			describe("clean-up", () => { afterEach(fail); it("runs", () => {}); });
			describe("shared", () => { ` + beforeAll + `(fail); it("runs", () => {}); });
			let tries = 0;
			const overruns = () => ++tries == 1 ? new Promise(() => {}) : require("node:fs").writeFileSync(process.env.CONTRACT_MARK, "");
			it("overruns once", overruns, 1000)?.timeout?.(1000);
			describe("skipping", () => { ` + skip + ` });
		});`}
	return fixtures
}

func javaFixtures(folder, imports, afterEach, beforeAll, skip string) contractFixtures {
	const fail = `() { throw new IllegalStateException("the fixture threw"); }`
	files := map[string]string{}
	for class, body := range map[string]string{
		"CasesCleanUp": afterEach + " public void close" + fail,
		"CasesShared":  beforeAll + " public static void open" + fail,
		"CasesSkips": `@Test public void reason() { ` + skip + `("harness: no broker"); }
			@Test public void prints() { System.out.println("harness: no broker"); ` + skip + `("not here"); }`,
	} {
		if class != "CasesSkips" {
			body += " @Test public void runs() {}"
		}
		files[folder+"src/test/java/fixtures/"+class+".java"] = "package fixtures; import " + imports + "; public class " + class + " {" + body + "}"
	}
	return contractFixtures{
		files: files, cleanUp: "fixtures.CasesCleanUp", shared: "fixtures.CasesShared.runs",
		reason: "fixtures.CasesSkips.reason", prints: "fixtures.CasesSkips.prints",
	}
}

func fixturesOf(t *testing.T, runner string) contractFixtures {
	const skip = `it("runs", (test) => test.skip("harness: no broker"));`
	python := contractFixtures{
		files:   map[string]string{"fixtures/cases.py": pythonFixtures},
		cleanUp: "fixtures.cases.clean_up", shared: "fixtures.cases.shared", reason: "fixtures.cases.reason",
	}
	switch runner {
	case "go": // which counts what t.Cleanup does as part of the test
		return contractFixtures{files: map[string]string{"fixtures_test.go": goFixtures}, shared: "TestFixtures/shared/runs", prints: "TestFixtures/prints"}
	case "nextest":
		return contractFixtures{files: map[string]string{"tests/fixtures.rs": rustFixtures}, overrunsOnce: "suite::fixtures.overruns"}
	case "command":
		return python
	case "pytest":
		python.prints, python.overrunsOnce = "fixtures.cases.prints", "fixtures.cases.overruns_once"
		return python
	case "jest":
		return javaScriptFixtures("jest.retryTimes(1);", "beforeAll", "")
	case "mocha":
		return javaScriptFixtures("", "before", "")
	case "vitest":
		return javaScriptFixtures(`import { afterEach, beforeAll, describe, it } from "vitest";`, "beforeAll", skip)
	case "node":
		return javaScriptFixtures(`const { afterEach, before, describe, it } = require("node:test");`, "before", skip)
	case "gradle":
		return javaFixtures("", "org.testng.annotations.*", "@AfterMethod", "@BeforeClass", "throw new org.testng.SkipException")
	case "maven":
		java := javaFixtures("suite/", "org.junit.jupiter.api.*", "@AfterEach", "@BeforeAll", "Assumptions.abort")
		java.overrunsOnce = "fixtures.CasesSlow.overrunsOnce"
		java.files["suite/src/test/java/fixtures/CasesSlow.java"] = `package fixtures; import org.junit.jupiter.api.*;
			public class CasesSlow {
				static int tries;
				@Test @Timeout(1) public void overrunsOnce() throws Exception {
					Thread.sleep(++tries == 1 ? 600_000 : 0);
					new java.io.File(System.getenv("CONTRACT_MARK")).createNewFile();
				}
			}`
		return java
	}
	t.Fatalf("add the runner %s to fixturesOf", runner)
	return contractFixtures{}
}

// failuresOutside gives the failures that a behaviour of that name does not take. Any makes the attempt inconsistent.
func failuresOutside(report runners.Report, name, separator string) []runners.Test {
	return slices.DeleteFunc(slices.Clone(report.Tests), func(test runners.Test) bool {
		return test.Status != runners.Failed || plan.Pattern{Text: name, Separator: separator}.Match(test.Name)
	})
}

// contractOwnVerdict is the rule that only a test's own verdict is grounds.
func contractOwnVerdict(t *testing.T, c contractRun) {
	separator := map[bool]string{true: "/", false: "."}[c.Transport.Runner == "go"]
	for _, name := range []string{c.fixtures.cleanUp, c.fixtures.shared} {
		if name == "" {
			continue
		}
		result := c.run(t, named(name))
		outside := failuresOutside(result.Report, name, separator)
		if result.ending() != "exit non-zero" || len(outside) == 0 || !strings.Contains(outside[0].Message, "the fixture threw") {
			t.Errorf("%s should leave a failure outside the behaviour: %+v", name, result.Report)
		}
	}
}

func contractSkipsAreSearched(t *testing.T, c contractRun) {
	names := slices.DeleteFunc([]string{c.fixtures.reason, c.fixtures.prints}, func(name string) bool { return name == "" })
	if len(names) == 0 {
		return
	}
	result := c.run(t, named(names...))
	for _, name := range names {
		found := slices.ContainsFunc(result.Matches, func(match runners.Match) bool { return match.Test == name && match.Pattern == contractSought[0] })
		if !found || result.test(t, name).Status != runners.Skipped {
			t.Errorf("what %s said was not searched: %+v", name, result.Report)
		}
	}
}
