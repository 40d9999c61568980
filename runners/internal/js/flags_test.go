package js

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestAFlagIsRefusedInEachSpelling(t *testing.T) {
	for _, c := range []struct {
		framework      framework
		refused, taken string
	}{
		{jest, "--onlyChanged --only-changed --changed-since=main --list-tests -io", "-i -w2 --force-exit --testTimeout=9 bail"},
		{vitest, "--test-name-pattern=a --merge-reports", "--test-timeout=9 --project=a"},
		{mocha, "--dry-run --dryRun --forbidOnly -R", "--exit -r --reporter-option=a"},
		{node, "--test-only --test_only --test_reporter_destination=a", "--test-force-exit --import=tsx"},
	} {
		for arg := range strings.FieldsSeq(c.refused) {
			flag, _, _ := strings.Cut(arg, "=")
			if err := c.framework.check(&plan.Transport{Args: []string{arg}}); err == nil || !strings.Contains(err.Error(), "remove "+flag+" ") {
				t.Errorf("%s %s: got %v", c.framework.name, arg, err)
			}
		}
		if err := c.framework.check(&plan.Transport{Args: strings.Fields(c.taken)}); err != nil {
			t.Errorf("%s: %v", c.framework.name, err)
		}
	}
}
