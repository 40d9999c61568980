package durations

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

func TestAnUpdateKeepsTheUnitsThatWereNotMeasured(t *testing.T) {
	p := &plan.Plan{Root: t.TempDir(), Durations: "durations.json"}
	if known, err := ForPlan(p, ""); known != nil || err != nil {
		t.Fatalf("before it is written: got %v, %v", known, err)
	}
	for _, measured := range []map[string]time.Duration{{"a": time.Second, "b": 2 * time.Second}, {"b": 2420 * time.Millisecond}} {
		err := Update(p.Path(p.Durations), []plan.Unit{{ID: "a"}, {ID: "b"}, {ID: "c"}}, func(unit plan.Unit) (time.Duration, bool) {
			return measured[unit.ID], measured[unit.ID] > 0
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if known, err := ForPlan(p, ""); err != nil || !maps.Equal(known, map[string]time.Duration{"a": time.Second, "b": 2500 * time.Millisecond}) {
		t.Errorf("got %v, %v", known, err)
	}
}

func TestAFileThatCannotBeUsedIsNamed(t *testing.T) {
	dir := t.TempDir()
	for content, want := range map[string]string{
		"[]":                                   "is not a durations file",
		`{"version": 2}`:                       "upgrade confrun",
		`{"version": 1, "seconds": {"a": -1}}`: "from 0 to 30 days",
	} {
		testenv.WriteFiles(t, dir, map[string]string{"named": content})
		if _, err := ForPlan(&plan.Plan{}, filepath.Join(dir, "named")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
	if _, err := ForPlan(&plan.Plan{}, filepath.Join(dir, "absent")); err == nil {
		t.Error("a file that was named has to be there")
	}
}
