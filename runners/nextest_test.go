package runners_test

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

func nextestSuite(t *testing.T, args string, files map[string]string) *contractSuite {
	t.Helper()
	t.Parallel()
	testenv.NeedTool(t, "cargo", "cargo-nextest")
	transport := plan.Transport{Runner: "nextest", Packages: []string{"suite"}, Args: strings.Fields(args)}
	return contractProject(t, transport, "nextest", files).mustBuild(t)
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
