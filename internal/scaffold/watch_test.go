package scaffold

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/internal/scaffold/traffic"
	"github.com/confrun/confrun/runners"
)

func TestTrafficGoesToTheTestsThatMadeIt(t *testing.T) {
	var report runners.Report
	for i, name := range []string{"a.js Bus.send.one", "a.js Bus.send.two", "a.js Bus.nack.one", "b.js Codec.one"} {
		file, name, _ := strings.Cut(name, " ")
		report.Tests = append(report.Tests, runners.Test{Name: name, Package: file, Status: runners.Passed})
		report.Traces = append(report.Traces, runners.Trace{Name: name, Package: file, From: int64(10 * i), To: int64(10*i + 10)})
	}
	for want, times := range map[string][]int64{
		"[0 1 0 0]": {15},
		"[1 1 0 0]": {0},      // the hook of a block
		"[0 1 1 0]": {15, 20}, // that of the next block
		"[0 0 1 0]": {25, 30}, // the clean-up of a file
	} {
		tests := attribute(report, lists.Mapped(times, func(at int64) use { return use{traffic.Use{From: at, To: at}, "redis"} }))
		same(t, want, fmt.Sprint(lists.Mapped(tests, func(t testSeen) int { return len(t.Talked) })))
	}
}

func TestARunThatOnlyWaitsIsToldFromOneThatGetsOn(t *testing.T) {
	const refusal = "dial tcp 127.0.0.1:6379: connection refused\n"
	for name, c := range map[string]struct {
		midway  string
		talks   bool
		silent  bool
		waiting bool
	}{
		"only refusals":         {waiting: true},
		"a test passes":         {midway: "--- PASS: TestA"},
		"a broker is spoken to": {talks: true},
		"one refusal, long ago": {silent: true},
	} {
		now, lastTraffic := time.Now(), time.Time{}
		f := &follower{progressed: now}
		for second := range 30 {
			news := refusal
			if now = now.Add(time.Second); c.silent && second > 0 {
				news = ""
			}
			if second == 15 {
				if news += c.midway; c.talks {
					lastTraffic = now
				}
			}
			f.take(now, lastTraffic, []byte(news))
		}
		if f.onlyWaits() != c.waiting {
			t.Errorf("%s: got %v", name, f.onlyWaits())
		}
	}
}

func TestSourcesLeaveOutOnlyWhatWasNotRead(t *testing.T) {
	tree := strings.Fields("README.md t/golden.md docs/en/a.png docs/src/a.py lib/a.py")
	same(t, []string{"!**/*.md", "!docs"}, unreadProse(tree, []string{"lib/a.py"}))
	same(t, []string{"!**/*.md", "t/golden.md", "!docs/en"}, unreadProse(tree, []string{"t/golden.md", "docs/src/a.py"}))

	opened := strings.Fields("lib/core.py lib/nats/a.py lib/nats/b.py lib/kafka/a.py lib/redis/lazy.py t/test_nats.py")
	same(t, []string{"lib/nats", "t/test_nats.py"}, othersCode(opened, []string{"lib/core.py", "lib/kafka/a.py"}, []*broker.Broker{broker.Named("redis")}))
}

func TestAClassThatMayOnlyHaveRunJustBeforeTrafficIsSuspect(t *testing.T) {
	var seen []testSeen
	// A test that ends in + seems to talk, and one that ends in ! also took a while.
	for i, text := range strings.Fields("Slow.a! Part.a Part.b! Quick.a+ Last.a+ Mock.a") {
		test := testSeen{Test: runners.Test{Name: strings.TrimRight(text, "+!")}, Trace: runners.Trace{From: int64(i), To: int64(i + 1)}}
		if test.Name != text {
			test.Talked = []string{"nats"}
		}
		if strings.HasSuffix(text, "!") {
			test.Duration = time.Second
		}
		seen = append(seen, test)
	}
	same(t, []string{"Part.a", "Quick.a"}, lists.Mapped(suspectClasses(seen), func(class []*testSeen) string { return class[0].Name }))
}

func TestEachParentRunsAloneAndStandsForItsScope(t *testing.T) {
	source := &survey.Source{Place: new(survey.Place)}
	tests := lists.Mapped(strings.Fields("TestRedis/Send TestRedis/Trim TestAll/nats/Send TestAll/sqs/Send TestAll/Close TestCodec"), func(name string) test {
		return test{testSeen: seen("", name), source: source}
	})
	same(t, "[{[0] [0 1] true} {[2] [2] true} {[3] [3] true} {[] [4 5] false}]", fmt.Sprint(groupsToRun(tests, source.Place, [][]int{{0}, {2}, {3}}, true)))
}

func TestSubtestsOfParallelParentsKeepTheOrderInWhichTheyAreWritten(t *testing.T) {
	report := runners.Report{Tests: lists.Mapped(strings.Fields("TestB TestB/Sync TestB/Async TestB/Async/Send TestB/Sync/Send TestB/Sync/Nack"), func(name string) runners.Test {
		return runners.Test{Name: name, Package: "x", Parent: strings.Count(name, "/") < 2}
	})}
	same(t, []string{"TestB/Sync/Send", "TestB/Sync/Nack", "TestB/Async/Send"}, lists.Mapped(attribute(report, nil), func(t testSeen) string { return t.Name }))
}

func TestASampleHasOneTestThatPassedOfEachClass(t *testing.T) {
	source := &survey.Source{Place: new(survey.Place)}
	tests := lists.Mapped(strings.Fields("a.TestA.test_skips a.TestA.test_one a.TestA.test_two a.TestB.test_one b.test_one"), func(name string) test {
		return test{testSeen: seen("", name), source: source}
	})
	tests[0].Status = runners.Skipped
	same(t, []string{"a.TestA.test_one", "a.TestB.test_one", "b.test_one"}, sample(&transport{suite: &suite{places: []*survey.Place{source.Place}}}, tests))
}
