package github

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/schedule"
)

func TestTheJobsOfAMatrixRunEachUnitOnce(t *testing.T) {
	p := testproject.Showcase(t)
	var want []string
	for _, unit := range p.Plan.Units {
		want = append(want, unit.ID)
	}
	slices.Sort(want)
	for _, shards := range []int{0, 1, 4, 50} {
		parts, err := Split(p, &schedule.Scope{}, p.Plan.Units, shards)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := WriteMatrix(&out, p.Plan, parts); err != nil {
			t.Fatal(err)
		}
		var matrix struct{ Include []struct{ Job string } }
		if err := json.NewDecoder(strings.NewReader(strings.TrimPrefix(out.String(), "matrix="))).Decode(&matrix); err != nil {
			t.Fatalf("%v in %s", err, &out)
		}
		var got []string
		for _, job := range matrix.Include {
			units, err := UnitsOfJob(job.Job, p.Plan.Units)
			if err != nil || len(units) == 0 {
				t.Fatalf("the job %q has %d units: %v", job.Job, len(units), err)
			}
			for _, unit := range units {
				got = append(got, unit.ID)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("with %d shards the jobs run %q", shards, got)
		}
	}
}
