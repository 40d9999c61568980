package names

import (
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/plan"
)

func TestCompareNamesTheGapsAndTheUnclaimedTests(t *testing.T) {
	p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: testproject.Config}).Plan
	if check := Compare(p, p.Units, []string{"Requeue", "Nack", "Delay", "Other"}); !check.Fits() || !slices.Equal(check.unclaimed, []string{"Other"}) {
		t.Errorf("got %+v", check)
	}
	var out strings.Builder
	check := Compare(p, p.Units, []string{"Requeue", "Nacks", "Delay"})
	if check.Print(&out); check.Fits() || !strings.Contains(out.String(), "FR-16: Nack matches nothing\n    nearest: Nacks") {
		t.Errorf("got %s", &out)
	}
}
