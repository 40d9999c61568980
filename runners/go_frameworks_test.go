package runners_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

func goFrameworks(t *testing.T, packages ...string) *contractSuite {
	t.Helper()
	t.Parallel()
	needTools(t, "go")
	return contractProject(t, plan.Transport{Runner: "go", Packages: packages}, "gotest/testdata/frameworks", nil).mustBuild(t)
}

func TestGinkgo(t *testing.T) {
	project := goFrameworks(t, "./specs", "./focused", "./setup")
	const queue = "TestKafka/a_queue/"
	t.Run("a name takes no longer one", func(t *testing.T) {
		project.run(t, named("TestKafka/a queue/requeues", queue+"rows/t*")).want(t, "exit 0", queue, "requeues passed", "rows/two passed")
	})
	t.Run("a renamed spec can be suggested", func(t *testing.T) {
		if result := project.run(t, named(queue+"panicks")); !slices.Contains(result.FilteredOut, queue+"panics") {
			t.Errorf("got %q", result.FilteredOut)
		}
	})
	t.Run("each ending", func(t *testing.T) {
		result := project.run(t, named("TestKafka/a queue"))
		result.want(t, "exit non-zero", queue, "flakes retried", "is_pending skipped", "panics failed", "repeats passed",
			"requeues passed", "requeues_with_a_delay failed", "rows/one passed", "rows/two passed", "skips skipped")
		result.wantMarked(t)
		if test := result.test(t, queue+"requeues_with_a_delay"); test.File != "specs/specs_test.go" || test.Line != 17 || test.Message != "harness: lost" {
			t.Errorf("got %+v", test)
		}
		if !slices.ContainsFunc(result.Matches, func(match runners.Match) bool { return match.Said == "harness: lost" }) {
			t.Errorf("got the matches %+v", result.Matches)
		}
		if output := byHand(t, project.Root, result.test(t, queue+"requeues_with_a_delay").ByHand); !strings.Contains(output, "0 Passed | 1 Failed") {
			t.Error(output)
		}
		var shown strings.Builder
		log, err := os.ReadFile(result.log)
		err = errors.Join(err, runners.CopyOutput(&shown, bytes.NewReader(log), &plan.Transport{Runner: "go"}, []plan.Pattern{{Text: queue + "panics", Separator: "/"}}))
		if err != nil || !strings.Contains(shown.String(), "nil map") {
			t.Errorf("a spec's output is %q: %v", &shown, err)
		}
		project.run(t, named(queue+"flakes")).wantMatches(t, queue+"flakes: the first try fails")
	})
	t.Run("time limits", func(t *testing.T) {
		for _, name := range []string{"spec", "retried", "clean-up/fails_first"} {
			project.run(t, named("TestKafka/limits/"+name)).want(t, "timed-out", "TestKafka/limits/", name+" open")
		}
		if result := project.run(t, contractAttempt{names: []string{"TestKafka/limits/hangs"}, budget: 2 * time.Second}); result.ending() != "timed-out" || result.OpenKnown && len(result.Tests) > 0 {
			t.Errorf("got %+v", result.Report)
		}
	})
	t.Run("early exit 0", func(t *testing.T) {
		if result := project.run(t, named("TestKafka/limits/quits")); result.ending() == "exit 0" || slices.Contains(result.leaves("TestKafka/limits/"), "quits passed") {
			t.Errorf("got %+v", result.Report)
		}
	})
	t.Run("failures that are not the spec's own", func(t *testing.T) {
		const ordered = "TestKafka/ordered/"
		result := project.run(t, named("TestKafka/ordered"))
		result.want(t, "exit non-zero", ordered, "chain/a failed", "chain/b skipped", "clean-up/a passed", "set-up/a skipped", "set-up/b skipped")
		result.wantMarked(t, ordered+"chain/b", ordered+"clean-up", ordered+"set-up", ordered+"set-up/a", ordered+"set-up/b")
		project.run(t, named("TestTeardown/a")).wantMarked(t, "TestTeardown")
	})
	t.Run("focus", func(t *testing.T) {
		result := project.run(t, named("TestFocused"))
		result.want(t, "exit 0", "TestFocused/", "a passed", "b skipped")
		result.wantMarked(t, "TestFocused/b")
		project.run(t, named("TestFocused/a")).want(t, "exit 0", "TestFocused/", "a passed")
		if result := project.run(t, contractAttempt{names: []string{"TestFocused"}, taken: []string{"TestFocused/a"}}); !strings.Contains(result.Crashed, "remove the focus") {
			t.Errorf("a rest unit lost a spec unnoticed: %+v", result.Report)
		}
	})
	t.Run("rest", func(t *testing.T) {
		taken := []string{"TestFocused", "TestTeardown", "TestKafka/limits", "TestKafka/ordered", queue + "requeues", queue + "*s", queue + "is pending"}
		project.run(t, contractAttempt{taken: taken}).want(t, "exit non-zero", "", queue+"requeues_with_a_delay failed", "TestPlain passed")
	})
	t.Run("a dry run is no result", func(t *testing.T) {
		project.Transport.Args = []string{"-ginkgo.dry-run"}
		if result := project.mustBuild(t).run(t, named(queue+"panics")); !strings.Contains(result.Crashed, "dry run") {
			t.Errorf("got %+v", result.Report)
		}
	})
}

func TestGinkgoBehindHelpers(t *testing.T) {
	t.Parallel()
	needTools(t, "go")
	project := contractProject(t, plan.Transport{Runner: "go", Packages: []string{"./driver"}}, "gotest/testdata/frameworks", map[string]string{
		"kit/kit.go": `package kit
			import ("testing"; "time"; g "github.com/onsi/ginkgo/v2")
			type Suite struct{}
			func New() *Suite { return new(Suite) }
			func (*Suite) Address() string { return "" }
			func (*Suite) Run(t *testing.T) {
				g.It("skips", func() { g.Skip("no broker") })
				g.It("hangs", func(ctx g.SpecContext) { <-ctx.Done() }, g.SpecTimeout(time.Millisecond))
				g.Describe("untidy", g.Ordered, func() { g.AfterAll(func() { g.Fail("left") }); g.It("fails", func() { g.Fail("lost") }) })
				g.RunSpecs(t, "kit")
			}`,
		"driver/a_test.go": `package driver_test
			import ("testing"; "example.test/suite/kit")
			func Run(t *testing.T) { kit.New().Run(t) }
			func TestKafka(t *testing.T) { Run(t) }
			func TestNATS(t *testing.T) { Run(t) }
			func TestAddress(t *testing.T) { t.Run("plain", func(*testing.T) { kit.New().Address() }) }`,
	}).mustBuild(t)
	project.run(t, named("TestKafka/skips", "TestAddress")).want(t, "exit 0", "", "TestAddress/plain passed", "TestKafka/skips skipped")
	project.run(t, named("TestAddress")).want(t, "exit 0", "", "TestAddress/plain passed")
	project.run(t, named("TestNATS/hangs")).want(t, "timed-out", "TestNATS/", "hangs open")
	project.run(t, named("TestKafka/untidy/fails")).wantMarked(t, "TestKafka/untidy")
}

func TestGinkgoNodesAfterASpecAreNotItsVerdict(t *testing.T) {
	t.Parallel()
	needTools(t, "go")
	project := contractProject(t, plan.Transport{Runner: "go", Packages: []string{"./after"}}, "gotest/testdata/frameworks", map[string]string{
		"after/a_test.go": `package after
			import ("testing"; "time"; . "github.com/onsi/ginkgo/v2")
			func TestIt(t *testing.T) { RunSpecs(t, "it") }
			var _ = Describe("slow", func() {
				ReportAfterEach(func(ctx SpecContext, r SpecReport) { if r.Failed() { <-ctx.Done() } }, NodeTimeout(50*time.Millisecond))
				It("fails", func() { Fail("lost") })
			})
			var _ = Describe("untidy", func() {
				AfterEach(func() { Fail("left over") })
				It("passes", func() {})
				It("fails", func() { Fail("lost") })
			})
			var _ = It("defers", func() { DeferCleanup(func() { Fail("left over") }) })`,
	}).mustBuild(t)
	if result := project.run(t, named("TestIt/slow")); result.ending() != "timed-out" {
		t.Errorf("got %+v", result.Report)
	}
	result := project.run(t, named("TestIt/untidy", "TestIt/defers"))
	result.want(t, "exit non-zero", "TestIt/", "defers passed", "untidy/fails failed", "untidy/passes passed")
	result.wantMarked(t, "(clean-up after TestIt/defers)", "(clean-up after TestIt/untidy/passes)")
}

func TestFlagsOfGoFrameworksThatDropTestsAreRefused(t *testing.T) {
	for args, refused := range map[string]bool{
		"-testify.m Requeue": true, "-args --testify.m=Requeue": true, "-ginkgo.fail-fast": true, "-ginkgo.label-filter=broker": false,
	} {
		if err := runners.Check(&plan.Transport{Runner: "go", Args: strings.Fields(args)}); (err != nil) != refused {
			t.Errorf("%s: got %v", args, err)
		}
	}
}

func TestTestifySuite(t *testing.T) {
	project := goFrameworks(t, "./testify")
	project.run(t, named("TestQueue/TestRequeue")).want(t, "exit 0", "TestQueue/", "TestRequeue/one passed")
	result := project.run(t, named("TestQueue"))
	result.want(t, "exit non-zero", "TestQueue/", "TestPanics failed", "TestRequeue/one passed", "TestRequeueWithDelay failed", "TestSkips skipped")
	result.wantMarked(t)
	project.run(t, named("TestUntidy/TestRequeueWithDelay")).wantMarked(t, "TestUntidy")
	project.run(t, named("TestUnready/TestRequeue")).want(t, "exit non-zero", "", "TestUnready failed")
}
