package runners_test

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func nextestSuite(t *testing.T, args string, files map[string]string) *contractSuite {
	t.Helper()
	t.Parallel()
	needTools(t, "cargo", "cargo-nextest")
	transport := plan.Transport{Runner: "nextest", Packages: []string{"suite"}, Args: strings.Fields(args)}
	return contractProject(t, transport, "nextest/testdata/nextest", files).mustBuild(t)
}

func TestNextestTimeoutThatCountsAsAPassIsATimeout(t *testing.T) {
	nextestSuite(t, "", nil).run(t, contractAttempt{names: []string{"suite::cases.overruns_quietly"}}).
		want(t, "timed-out", "suite::cases.", "overruns_quietly open")
}

func TestNextestArgsReachTheStepThatTakesThem(t *testing.T) {
	suite := nextestSuite(t, "--run-ignored all --offline --release -j 2", map[string]string{
		"src/lib.rs": "#[cfg(not(debug_assertions))]\n#[test]\n#[ignore]\nfn released() {}\n",
	})
	suite.run(t, contractAttempt{names: []string{"suite.released", "elsewhere.released"}}).want(t, "exit 0", "suite.", "released passed")
}

func TestNextestQuotesAReturnedError(t *testing.T) {
	suite := nextestSuite(t, "", map[string]string{
		"src/lib.rs": "#[test]\nfn connects() -> Result<(), String> { Err(\"refused\".into()) }\n",
	})
	result := suite.run(t, contractAttempt{names: []string{"suite.connects"}})
	result.want(t, "exit non-zero", "suite.", "connects failed")
	if got := result.test(t, "suite.connects").Message; got != `Error: "refused"` {
		t.Errorf("got %q", got)
	}
}

func TestNextestNeverDropsTheProjectsTargetRunner(t *testing.T) {
	suite := nextestSuite(t, "", map[string]string{".cargo/config.toml": "[target.'cfg(unix)']\nrunner = 'env'\n"})
	if _, err := suite.try(t, contractAttempt{names: []string{"suite::cases.passes"}}); err == nil || !strings.Contains(err.Error(), "target runner") {
		t.Errorf("got %v", err)
	}
}

// Rust has no fixtures: a guard's constructor is its set-up, and its drop the clean-up.
func TestNextestLimitsAtEveryStage(t *testing.T) {
	suite := nextestSuite(t, "-j 6", map[string]string{
		".config/nextest.toml": "[profile.default]\nslow-timeout = { period = '2s', terminate-after = 1 }\n",
		"src/lib.rs": `#![cfg(test)]
fn hang() { std::thread::sleep(std::time::Duration::from_secs(600)) }
fn fail() { let _ = std::thread::spawn(|| panic!("a second error")).join(); }
struct Guard(fn());
impl Guard { fn new(set_up: fn(), clean_up: fn()) -> Self { set_up(); Guard(clean_up) } }
impl Drop for Guard { fn drop(&mut self) { self.0() } }
#[test] fn set_up() { let _guard = Guard::new(hang, || ()); }
#[test] fn set_up_twice() { let _guard = Guard::new(|| { fail(); hang() }, || ()); }
#[test] fn call() { hang() }
#[test] fn call_twice() { fail(); hang() }
#[test] fn clean_up() { let _guard = Guard::new(|| (), hang); }
#[test] fn clean_up_twice() { let _guard = Guard::new(|| (), hang); panic!("a second error") }
`})
	suite.run(t, contractAttempt{names: []string{"suite.*"}}).want(t, "timed-out", "suite.",
		"call open", "call_twice open", "clean_up open", "clean_up_twice open", "set_up open", "set_up_twice open")
}

func TestNextestSearchesAllThatAFailingTestSaid(t *testing.T) {
	nextestSuite(t, "", map[string]string{"src/lib.rs": `
#[test] fn fails() { println!("{}harness: printed", "padding\n".repeat(20_000)); panic!("lost") }
#[test] fn passes() { println!("\nharness: of no account") }
`}).run(t, contractAttempt{names: []string{"suite.*"}}).wantMatches(t, "suite.fails: harness: printed")
}
