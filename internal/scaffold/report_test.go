package scaffold

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/plan"
)

// result is a reported test, in a Go package or a Python file.
type result struct {
	place, name string
	skipped     bool
}

func results(place string, names ...string) []result {
	return lists.Mapped(names, func(name string) result { return result{place: place, name: name} })
}

// goRepository gives sources that declare the tests and hold a line each, and the output of go test -json.
func goRepository(all []result, line string) repositoryFiles {
	files := repositoryFiles{"go.mod": "module example.com/bus"}
	var report strings.Builder
	for _, own := range lists.Grouped(all, func(r result) string { return r.place }) {
		event := func(action, test, output string) {
			_ = json.NewEncoder(&report).Encode(map[string]string{"Action": action, "Package": path.Join("example.com/bus", own[0].place), "Test": test, "Output": output})
		}
		var functions []string
		for _, r := range own {
			parts := strings.Split(r.name, "/")
			functions = lists.Added(functions, parts[0]+"(t *testing.T) { "+line+" }")
			for depth := range parts {
				event("run", strings.Join(parts[:depth+1], "/"), "")
			}
			event(map[bool]string{false: "pass", true: "skip"}[r.skipped], r.name, "")
			for depth := len(parts) - 1; depth > 0; depth-- {
				event("pass", strings.Join(parts[:depth], "/"), "")
			}
		}
		event("output", "", "PASS\n")
		event("pass", "", "")
		files[path.Join(own[0].place, "x_test.go")] = goTests(functions...)
	}
	files[reportFile] = report.String()
	return files
}

func pythonName(r result) string { return strings.ReplaceAll(r.place, "/", ".") + "." + r.name }

func pythonRepository(all []result, line string) repositoryFiles {
	files := repositoryFiles{reportFile: junit(lists.Mapped(all, func(r result) result { return result{"", pythonName(r), r.skipped} }))}
	for _, r := range all {
		files[r.place+".py"] = line
	}
	return files
}

func junit(all []result) string {
	return "<testsuite>" + strings.Join(lists.Mapped(all, func(r result) string {
		return `<testcase name="` + html.EscapeString(r.name) + `">` + map[bool]string{true: "<skipped/>"}[r.skipped] + "</testcase>"
	}), "\r\n") + "</testsuite>"
}

const twoBrokers = `os.Getenv("KAFKA_BROKERS"); os.Getenv("NATS_URL")`

func TestTransportsThatShareAPackageGetABrokerEach(t *testing.T) {
	tests := results(".", "TestKafka/Requeue", "TestKafka/Nack", "TestKafka/Compaction", "TestNATS/Requeue", "TestNATS/Nack")
	want := []string{"kafka go . [./...] [] TestKafka/Requeue on kafka", "nats go . [./...] [] TestNATS/Requeue on nats"}
	p, _ := initIn(t, goRepository(tests, twoBrokers), Options{})
	same(t, want, transports(p))

	p, _ = initIn(t, goRepository(append(tests, results(".", "TestBridge")...), twoBrokers), Options{})
	same(t, []string{want[0] + "-nats", want[1]}, transports(p))
}

func TestMockedTestsAreNoBehaviours(t *testing.T) {
	mocked := []string{"test_requeue", "test_nack", "test_reject", "test_delay"}
	p, _ := initIn(t, pythonRepository(slices.Concat(
		results("unit/test_kafka", mocked...), results("unit/test_nats", mocked...), results("integration/test_bus", "test_send"),
	), ""), Options{})
	same(t, []string{"main pytest . [] []"}, transports(p))
}

func TestADisplayNameIsNoNameOfATest(t *testing.T) {
	p, _ := initIn(t, repositoryFiles{
		"build.gradle": "", "src/main/java/acme/Tck.java": `@DisplayName("Requeues a message")`, "src/test/java/acme/BusTest.java": "package acme;",
		reportFile: junit(results("", "acme.BusTest.Requeues a message", "acme.BusTest.send()")),
	}, Options{Suite: "src/test"})
	same(t, []string{"main gradle . [] [] acme.BusTest.send"}, transports(p))
}

func TestAReportWithoutItsSources(t *testing.T) {
	p, result := initIn(t, repositoryFiles{reportFile: "\ufeff" + junit(results("",
		"Acme.Kafka.Tests.Gateway.Requeue", "Acme.Kafka.Tests.Gateway.Nack", "Acme.Redis.Tests.Gateway.Requeue", "Acme.Redis.Tests.Gateway.Nack", "Acme.Stray.Run",
	))}, Options{})
	same(t, []string{
		"kafka dotnet . [Acme.Kafka.Tests] [] vstest Acme.Kafka.Tests.Gateway.Requeue",
		"redis dotnet . [Acme.Redis.Tests] [] vstest Acme.Redis.Tests.Gateway.Requeue",
	}, transports(p))
	wantNotes(t, result, "Found no sources of tests here", "requeue (2)", "4 of the 5 tests")
}

func TestABadReportWritesNothing(t *testing.T) {
	files := goRepository(results(".", "TestKafka/Requeue", "TestKafka/Nack"), twoBrokers)
	events := files[reportFile]
	for want, report := range map[string]string{
		"holds no JUnit":            "",
		"lists no tests":            "<testsuites/>",
		"cut off before its end":    "<testsuite><testcase name='a'/>",
		"is damaged or cut off":     events[:len(events)-9],
		"bus are cut off":           events[:strings.LastIndex(events, "{")],
		"of another project":        strings.ReplaceAll(events, "example.com/bus", "example.com/car"),
		"no sources for acme.A.run": junit(results("", "acme.A.run")),
		"cannot be told apart":      junit(results("", "requeue", "nack", "requeue", "nack")),
	} {
		dir := t.TempDir()
		files[reportFile] = report
		testenv.WriteFiles(t, dir, files)
		_, err := Init(t.Context(), Options{Config: filepath.Join(dir, plan.FileName), Reports: []string{filepath.Join(dir, reportFile)}, Workflow: true})
		if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(entries) != len(files) {
			t.Errorf("want %q, got %v and the files %v", want, err, entries)
		}
	}
}

func TestAReportThatPowerShellWrote(t *testing.T) {
	files := goRepository(results(".", "TestBus/Requeue"), "")
	files[reportFile], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(files[reportFile], "\n", "\r\n"))
	p, _ := initIn(t, files, Options{Suite: "x_test.go"})
	same(t, []string{"main go . [./...] [] TestBus/Requeue"}, transports(p))
}

func TestACachedRunIsAWholeReport(t *testing.T) {
	files := goRepository(results(".", "TestBus/Requeue"), "")
	files[reportFile] = strings.Replace(files[reportFile], `PASS\n`, `ok  \texample.com/bus\t(cached)\n`, 1)
	p, _ := initIn(t, files, Options{Suite: "x_test.go"})
	same(t, []string{"main go . [./...] [] TestBus/Requeue"}, transports(p))
}

// randomSuite mixes a matrix, in one of several shapes and with holes, with tests that nearly fit it.
func randomSuite(random *rand.Rand, shapes [][2]string) []result {
	some := func(list string) []string {
		all := strings.Fields(list)
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		return all[:1+random.IntN(min(len(all), 5))]
	}
	found := map[result]bool{}
	for range 1 + random.IntN(3) {
		shape, variants := shapes[random.IntN(len(shapes))], some("Sync Async Batch")
		keys := some("Requeue RequeueAsync requeue Nack Reject Delay Order Send Kafka Rest null Default 7 a_b é")
		for _, broker := range some("Kafka NATS Redis Memory Acme Classic NativeClassic Rest") {
			for _, variant := range variants {
				for _, key := range keys {
					fill := strings.NewReplacer("B", broker, "V", variant, "K", key, "X", some("a* #01 x:y 'q' {{x}} 4f2a9c01d3 one")[0]).Replace
					if random.IntN(12) > 0 {
						found[result{place: strings.ToLower(fill(shape[0])), name: fill(shape[1])}] = random.IntN(15) == 0
					}
				}
			}
		}
	}
	all := slices.SortedFunc(maps.Keys(found), func(a, b result) int { return strings.Compare(a.place+" "+a.name, b.place+" "+b.name) })
	all = lists.Kept(all, func(r result) bool {
		return !slices.ContainsFunc(all, func(other result) bool { return other.place == r.place && strings.HasPrefix(other.name, r.name+"/") })
	})
	return lists.Mapped(all, func(r result) result { return result{r.place, r.name, found[r]} })
}

// takers lists the units that would run a test.
func takers(p *plan.Plan, place, name string) (ids []string) {
	holds := func(packages []string) bool {
		return len(packages) == 0 || slices.ContainsFunc(packages, func(named string) bool {
			dir, whole := strings.CutSuffix(named, "/...")
			dir = path.Clean(strings.TrimSuffix(dir, ".py"))
			return dir == place || (whole || !strings.HasPrefix(named, ".")) && (dir == "." || strings.HasPrefix(place, dir+"/"))
		})
	}
	for _, u := range p.Units {
		takes := slices.ContainsFunc(u.Patterns(), func(pattern plan.Pattern) bool { return pattern.Match(name) })
		if u.Rest != nil {
			takes = u.Rest.Takes(name) && !slices.ContainsFunc(u.Rest.Taken, func(t plan.Taken) bool { return t.Pattern.Match(name) && holds(t.Packages) })
		}
		if takes && holds(u.Transport.Packages) {
			ids = append(ids, u.ID)
		}
	}
	return ids
}

func TestEachReportedTestRunsInExactlyOneUnit(t *testing.T) {
	goShapes := [][2]string{{".", "TestB/K"}, {"it", "TestB/V/K"}, {"it/B", "TestSuite/K"}, {"B", "TestV/K/X"}, {"it", "TestBK"}, {".", "TestK/B"}, {"it/B", "TestKV"}, {"it", "TestB/X/K"}}
	pythonShapes := [][2]string{{"t/test_B", "test_K"}, {"t/test_all", "test_K[B]"}, {"t/test_all", "TestBV.test_K"}, {"t/B/test_K", "test_V[X]"}, {"t/test_V", "test_B_K"}}
	named := 0
	const seeds = 60
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 15))
			shapes, repository, nameOf := goShapes, goRepository, func(r result) string { return r.name }
			if seed%2 == 1 {
				shapes, repository, nameOf = pythonShapes, pythonRepository, pythonName
			}
			tests := randomSuite(random, shapes)
			if len(tests) == 0 {
				return
			}
			p, _ := initIn(t, repository(tests, []string{"", twoBrokers}[random.IntN(2)]), Options{})
			named += min(1, len(p.Classes))
			config, _ := os.ReadFile(p.File)
			for _, r := range tests {
				if ids := takers(p, r.place, nameOf(r)); len(ids) != 1 {
					t.Fatalf("%v runs in %v of\n%s", r, ids, config)
				}
			}
			for _, b := range plan.WithCells(p.Units) {
				for _, id := range b.BehaviourIDs() {
					if !slices.ContainsFunc(tests, func(r result) bool {
						return slices.ContainsFunc(p.Units, func(u plan.Unit) bool {
							return slices.ContainsFunc(u.Expected, func(e plan.Expectation) bool { return e.Behaviour == id && e.Pattern.Match(nameOf(r)) })
						})
					}) {
						t.Fatalf("no reported test is %s in\n%s", id, config)
					}
				}
			}
		})
	}
	if named < seeds*8/10 {
		t.Errorf("only %d of %d configs have behaviours", named, seeds)
	}
}
