package scaffold

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

const (
	ciFile       = ".github/workflows/ci.yml"
	freeBrokers  = "services: {cache: {image: redis, ports: [6379]}, bus: {image: nats, ports: [4222]}}"
	fixedBrokers = "services: {cache: {image: redis, ports: ['6379:6379']}, bus: {image: nats, ports: ['4222:4222']}}"
)

// seen gives a test that passed in a second, and talked to those brokers.
func seen(pkg, name string, brokers ...string) testSeen {
	return testSeen{Test: runners.Test{Package: pkg, Name: name, Status: runners.Passed, Duration: time.Second}, Talked: brokers}
}

func (t testSeen) as(status runners.Status, message string) testSeen {
	t.Status, t.Message = status, message
	return t
}

// from says where the test is defined.
func (t testSeen) from(file, class string, line int) testSeen {
	t.Trace = runners.Trace{File: file, Group: class, Line: line}
	return t
}

// ranOnce gives the observation of a run in one part, beside Redis and NATS.
func ranOnce(tests ...testSeen) observation {
	return observation{Up: []string{"redis", "nats"}, Parts: []partSeen{{Tests: tests, Took: time.Hour, Log: "the.log"}}}
}

// afterDiscovery moves into a repository in which a discovery with the options has seen that. No tool can run there.
func afterDiscovery(t *testing.T, repository repositoryFiles, options Options, seen observation) Options {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	testenv.WriteFiles(t, ".", repository)
	options.Config, options.Force, options.Progress = plan.FileName, true, t.Logf
	s := &scaffolding{Options: options, root: ".", seen: seen}
	if err := errors.Join(s.open(t.Context()), os.MkdirAll(filepath.Join(store.Folder, "discover"), 0o755)); err != nil {
		t.Fatal(err)
	}
	for _, part := range seen.Parts {
		for i, name := range part.Opened {
			part.Opened[i] = filepath.Join(s.realRoot, name)
		}
		for i, test := range part.Tests {
			if test.Trace.File != "" {
				part.Tests[i].Trace.File = filepath.Join(s.realRoot, test.Trace.File)
			}
		}
	}
	s.remember(t.Context())
	options.unhurried = true
	return options
}

// wantWritten compares the config, and all that Init says of it, with a golden file.
func wantWritten(t *testing.T, name string, options Options) {
	t.Helper()
	result, err := Init(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	config, _ := os.ReadFile(options.Config)
	testenv.Golden(t, name, strings.Join(append(result.Problems, result.Notes...), "\n")+"\n---\n"+string(config))
}

func TestBaseClassesThatTalkToBrokersBecomeTheMatrix(t *testing.T) {
	repository := repositoryFiles{
		"pytest.ini": "", "compose.yaml": fixedBrokers, "README.md": "", "docs/guide.txt": "", "tests/cloud/test_a.py": "", "tests/brokers/test_codec.py": "",
		ciFile: `jobs: {a: {steps: [{run: 'pytest --cov -m "not live"'}, {run: 'pytest -m "live and redis"'}, {run: 'pytest -m "live and nats"'}]}}`,
	}
	tests := []testSeen{seen("", "tests.brokers.test_codec.test_json").as(runners.Failed, "")}
	for _, broker := range []string{"redis", "nats"} {
		const base = "tests/brokers/base/consume.py"
		for _, file := range []string{"consume", "client", "url"} {
			repository["tests/brokers/"+broker+"/test_"+file+".py"] = ""
		}
		module := "tests.brokers." + broker + ".test_"
		for line, name := range []string{"test_one", "test_nack", "test_consume_does_not_share_its_parser_between_subscribers"} {
			tests = append(tests,
				seen("", module+"consume.TestConsume."+name, broker).from(base, "ConsumeTestcase", line+1),
				seen("", module+"client.TestClient."+name).from(base, "ConsumeTestcase", line+1))
		}
		tests = append(tests, seen("", module+"url.test_parse"))
	}
	run := ranOnce(tests...)
	run.Written, run.Parts[0].Failures = []string{"trace.out"}, []string{"tests.brokers.test_codec.test_json: assert 1 == 2"}
	// Only Redis's tests import the other adapter, which they do within a function.
	repository["tests/brokers/redis/test_url.py"] = "def test_parse():\n    import lib.nats"
	run.Parts[0].Opened = []string{"lib/core.py", "lib/nats/a.py", "lib/redis/a.py"}
	run.Imports = map[string][]string{
		`"." ["tests/brokers/redis"]`: {"lib/core.py", "lib/redis/a.py", "tests/brokers/redis/test_url.py"},
		`"." ["tests/brokers/nats"]`:  {"lib/core.py", "lib/nats/a.py"},
	}
	wantWritten(t, "base-classes", afterDiscovery(t, repository, Options{Paths: []string{"tests/brokers"}}, run))
}

func TestAFileThatOthersRunBecomesTheMatrix(t *testing.T) {
	const suite, redis, core = "packages/kit/suite.ts", "packages/redis/src/bus.integration.ts", "packages/core/src/codec.spec.ts"
	repository := repositoryFiles{
		"package.json": `{"main": "dist/a.js", "scripts": {"build": "tsc", "test": "jest --coverage"}, "devDependencies": {"ts-jest": "29"}}`, "compose.yaml": freeBrokers,
		redis: `describe("Redis", process.env.REDIS_URL)`, core: `describe("json")`, suite: `describe("a bus")`,
	}
	wantWritten(t, "shared-file", afterDiscovery(t, repository, Options{}, ranOnce(
		seen(redis, "Redis.a bus.keeps the order", "redis").from(suite, "", 1),
		seen(redis, "Redis.a bus.rejects a message", "redis").from(suite, "", 2),
		seen(redis, "Redis.trims its stream", "redis").from(redis, "", 1),
		seen(core, "json.sends"), seen(core, "json.nacks"), seen(core, "xml.sends"), seen(core, "xml.nacks"),
	)))
}

func TestWithNoSharedSuiteTheUserChoosesOne(t *testing.T) {
	repository := repositoryFiles{"settings.gradle": "", "compose.yaml": freeBrokers, "core/src/test/java/CodecTest.java": "package acme;"}
	core, nats := partSeen{Tests: []testSeen{seen("", "acme.CodecTest.reads")}}, partSeen{Took: time.Hour}
	repository["nats/src/test/java/lock/LockIT.java"] = `package acme.lock; getenv("NATS_URL")`
	for _, method := range []string{"acquire", "acquireRejectsSecondHolder", "release", "expire"} {
		nats.Tests = append(nats.Tests, seen("", "acme.lock.LockIT."+method, "nats"))
	}
	for _, class := range []string{"Dedup", "Peek", "Dlq"} {
		repository["nats/src/test/java/"+class+"IT.java"] = "package acme;"
		nats.Tests = append(nats.Tests, seen("", "acme."+class+"IT.uses"+class, "nats"))
	}
	repository["nats/src/test/java/MockedTest.java"] = "package acme;"
	nats.Tests = append(nats.Tests, seen("", "acme.MockedTest.nack"))
	options := afterDiscovery(t, repository, Options{}, observation{Up: []string{"redis", "nats"}, Parts: []partSeen{core, nats}})
	wantWritten(t, "no-suite", options)
	options.Suite = "nats/src/test/java"
	wantWritten(t, "chosen-suite", options)

	options.Suite = "settings.gradle"
	if _, err := Init(t.Context(), options); err == nil || !strings.Contains(err.Error(), "defines no test") {
		t.Errorf("got %v", err)
	}
}

func TestTheRowsOfOnePackageGetTheBrokersThatTheyTalkedTo(t *testing.T) {
	repository := repositoryFiles{"go.mod": "module x", "compose.yaml": freeBrokers, "suite.go": "Send, Order", "a_test.go": goTests(
		`TestLists() { getenv("REDIS_ADDR") }`, `TestNATS() { getenv("NATS_ADDR") }`, "TestKafka() {}", "TestMemory() {}", "TestBridge() {}")}
	tests := []testSeen{seen("x", "TestBridge", "redis", "nats")}
	for _, name := range []string{"/Send", "/Order"} {
		tests = append(tests, seen("x", "TestLists"+name, "redis"), seen("x", "TestNATS"+name, "nats"), seen("x", "TestKafka"+name), seen("x", "TestMemory"+name))
	}
	wantWritten(t, "one-package", afterDiscovery(t, repository, Options{}, ranOnce(tests...)))
}

func TestASuiteIsWhereItsTestsAreThoughOtherCodeHasTheirNames(t *testing.T) {
	const methods = "void send() {} void nack() {}"
	_, result := initIn(t, repositoryFiles{
		"build.gradle": "", "src/main/java/Bus.java": methods, "src/test/java/KafkaTest.java": methods, "src/test/java/NatsTest.java": methods,
		reportFile: junit(results("", "KafkaTest.send", "KafkaTest.nack", "NatsTest.send", "NatsTest.nack")),
	}, Options{})
	wantNotes(t, result, "The suite is src/test/java: 2 behaviours")
}

func TestNoCandidateIsOfferedWhoseCommandWouldPickTheSameSuite(t *testing.T) {
	_, result := initIn(t, pythonRepository(slices.Concat(
		results("t/bus/test_kafka", "test_nack", "test_send"), results("t/bus/test_nats", "test_nack", "test_send"),
		results("t/test_json", "test_reads", "test_writes"), results("t/test_xml", "test_reads", "test_writes"),
	), "test_nack test_send test_reads test_writes"), Options{})
	same(t, "The suite is t/bus: 2 behaviours for kafka, nats.", result.Notes[len(result.Notes)-1])
}

func TestAChosenFileTakesNoTestThatAnotherDefines(t *testing.T) {
	p, _ := initIn(t, repositoryFiles{
		"go.mod": "module x", "queue_test.go": goTests("TestQueue(t *testing.T) { ok := true }"), "header_test.go": goTests(`TestHeader(t *testing.T) { t.Run("ok", f) }`),
	}, Options{Suite: "queue_test.go"})
	same(t, []string{"queue"}, p.Units[0].BehaviourIDs())
	same(t, 1, len(p.Classes))
}

func TestWhatADiscoveryMustShow(t *testing.T) {
	repository := repositoryFiles{"compose.yaml": freeBrokers, "test_a.py": `dial("localhost:6379"); listen(7777)`, "test_b.py": ""}
	passed, failed := seen("", "test_a.test_a", "redis"), seen("", "test_a.test_a").as(runners.Failed, "")
	other := seen("", "test_b.test_b")
	down := func(broker string, run observation) observation {
		run.Up, run.Down = lists.Kept(run.Up, func(name string) bool { return name != broker }), map[string]string{broker: "no such image"}
		return run
	}
	part := func(p partSeen) observation {
		run := ranOnce()
		run.Parts[0] = p
		return run
	}
	blind := ranOnce(seen("", "test_a.test_a"), other)
	blind.Blind = "this is not Linux"
	for name, c := range map[string]struct {
		run  observation
		want string
	}{
		"a test that fails":              {ranOnce(passed.as(runners.Failed, ""), other), "written: Transport redis runs test_a.py"},
		"one that never found its stack": {ranOnce(failed, other), "problem: No test of redis passed, and none talked to stack redis"},
		"one that talked to the stack":   {ranOnce(passed, other), "written: Transport redis runs test_a.py with pytest on stack redis."},
		"a stack that a test missed":     {down("redis", ranOnce(failed, other)), "unproven: stack redis did not start: no such image\nMend compose.yaml"},
		"a stack that no test missed":    {down("nats", ranOnce(passed, other)), "written: Left out nats, which no test missed"},
		"a broker that nothing starts":   {part(partSeen{Tests: []testSeen{failed}, Refusal: "localhost:5672 refused"}), "unproven: --recipe rabbitmq"},
		"a port of no broker's":          {part(partSeen{Tests: []testSeen{failed}, Refusal: "localhost:7777 refused"}), "unproven: Publish that port"},
		"a part that timed out":          {part(partSeen{Tests: []testSeen{passed}, Fault: "timed out"}), "problem: did not all run"},
		"one in which no test ended":     {part(partSeen{Tests: []testSeen{passed.as(runners.Open, "")}, Fault: "timed out"}), "unproven: timed out"},
		"one that did not build":         {part(partSeen{Fault: "undefined: x"}), "refused: undefined: x"},
		"no test":                        {ranOnce(), "refused: the suite ran no test"},
		"a transport that only skips":    {ranOnce(failed.as(runners.Skipped, "set LIVE"), other), `problem: All the tests of redis skipped, most of them with "set LIVE"`},
		"a file that only skips":         {ranOnce(passed, other.as(runners.Skipped, "")), "written: Transport redis runs the tests"},
		"traffic that no source shows":   {ranOnce(passed, seen("", "test_b.test_b", "nats")), "written: Transport nats runs test_b.py with pytest on stack nats"},
		"no traffic could be watched":    {blind, "written: taken from their sources, since this is not Linux"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Init(t.Context(), afterDiscovery(t, repository, Options{}, c.run))
			outcome, said := "written", strings.Join(result.Notes, "\n")
			switch _, unproven := errors.AsType[*UnprovenError](err); {
			case unproven:
				outcome, said = "unproven", err.Error()
			case err != nil:
				outcome, said = "refused", err.Error()
			case len(result.Problems) > 0:
				outcome, said = "problem", result.Problems[0]
			}
			_, absent := os.Stat(plan.FileName)
			if want, text, _ := strings.Cut(c.want, ": "); outcome != want || !strings.Contains(said, text) || (absent != nil) != (err != nil) {
				t.Errorf("want %q, got %s: %s\nand for the config %v", c.want, outcome, said, absent)
			}
		})
	}
}

func TestHelpersAreNoSuiteWhenTheBrokersTestsDidNotBuild(t *testing.T) {
	repository := repositoryFiles{"go.mod": "module x", "a/a_test.go": goTests("TestA() {}"), "b/b_test.go": `getenv("REDIS_URL")`}
	run := observation{Up: []string{"redis"}, Parts: []partSeen{{Tests: []testSeen{seen("x/a", "TestA")}}, {Fault: "undefined: y"}}}
	if _, err := Init(t.Context(), afterDiscovery(t, repository, Options{}, run)); err == nil || !strings.Contains(err.Error(), "undefined: y") {
		t.Errorf("got %v", err)
	}
}

func TestARowThatOnlySkipsIsAProblemAndIsNotRecalled(t *testing.T) {
	var tests []testSeen
	for _, name := range []string{"test_send", "test_nack"} {
		tests = append(tests, seen("", "test_a."+name+"[redis]", "redis"), seen("", "test_a."+name+"[memory]"), seen("", "test_a."+name+"[nats]").as(runners.Skipped, ""))
	}
	options := afterDiscovery(t, repositoryFiles{"compose.yaml": freeBrokers, "test_a.py": ""}, Options{}, ranOnce(tests...))
	result, err := Init(t.Context(), options)
	if err != nil || !strings.Contains(strings.Join(result.Problems, "\n"), "All the tests of test_a.*[nats] skipped") {
		t.Errorf("got %q, %v", result.Problems, err)
	}
	if again, err := Init(t.Context(), options); err != nil || again.Ran {
		t.Errorf("got %+v, %v", again, err)
	}
}

func TestADiscoveryIsReusedWhileItsSourcesAndFlagsAreTheSame(t *testing.T) {
	for name, c := range map[string]struct {
		edit   repositoryFiles
		args   []string
		reused bool
	}{
		"the ledger, and what the run wrote": {edit: repositoryFiles{"conformance-status.md": "", "out/trace": "more"}, reused: true},
		"a source":                           {edit: repositoryFiles{"lib.py": "more"}},
		"a flag":                             {args: []string{"-m", "slow"}},
	} {
		t.Run(name, func(t *testing.T) {
			run := ranOnce(seen("", "test_a.test_a"))
			run.Written = []string{"out"}
			options := afterDiscovery(t, repositoryFiles{"test_a.py": "", "lib.py": ""}, Options{}, run)
			testenv.WriteFiles(t, ".", c.edit)
			options.Args = c.args
			result, err := Init(t.Context(), options)
			same(t, []any{c.reused, nil}, []any{result.Ran, err})
		})
	}
}
