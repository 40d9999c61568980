package bench

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// BenchmarkLongHistory has every attempt on the current sources, where none can be told by its name to be of no use.
func BenchmarkLongHistory(benchmark *testing.B) {
	b := setUp(benchmark)
	long, longer, job := b.filledProject(10_000), b.filledProject(100_000), b.filledProject(108)
	contenders := []contender{{"reading the 10,000 files once", func() {
		b.must(filepath.WalkDir(filepath.Join(long, store.Folder, "attempts"), func(path string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() {
				_, err = os.ReadFile(path)
			}
			return err
		}))
	}}}
	for _, command := range [][]string{{"status"}, {"audit"}, {"plan", "--resume"}, {"merge", job}} {
		for i, dir := range []string{long, longer} {
			name := fmt.Sprintf("%s, %s attempts", strings.TrimSuffix(strings.Join(command, " "), " "+job), []string{"10,000", "100,000"}[i])
			contenders = append(contenders, contender{name, b.in(dir).job(append([]string{b.confrun}, command...)...)})
		}
	}
	contenders = append(contenders, contender{"status, 10,000 attempts that it has never read", func() {
		b.must(os.RemoveAll(filepath.Join(long, store.Folder, "cache")))
		b.in(long).do(b.confrun, "status")
	}})
	compare(b.B, "27 rows of 12 cells", contenders...)
}

func rowsConfig(rows int) string {
	var config strings.Builder
	config.WriteString("version: 1\nclasses:\n")
	for class := range 4 {
		fmt.Fprintf(&config, "  class%d:\n    behaviours:\n", class)
		for i := range 3 {
			fmt.Fprintf(&config, "      FR-%d: {test: Behaviour%[1]d}\n", class*3+i+1)
		}
	}
	config.WriteString("transports:\n")
	for row := range rows {
		if row%3 == 0 {
			fmt.Fprintf(&config, "  broker%d:\n    runner: go\n    name: Test%[1]d/{{configuration}}/{{variant}}/{{test}}\n    variants: [Sync, Async]\n    configurations:\n", row/3)
		}
		fmt.Fprintf(&config, "      Setting%d: {}\n", row%3)
	}
	return config.String()
}

// filledProject makes a project of 27 rows with a full ledger, whose attempts all passed.
func (b *bench) filledProject(attempts int) (dir string) {
	p := testproject.Open(b, b.TempDir(), map[string]string{plan.FileName: rowsConfig(27), "go.mod": "module scale\n"})
	b.must(p.Store.Create())
	for i := range attempts {
		unit, now := p.Plan.Units[i%len(p.Plan.Units)], time.Now()
		heir, err := p.Heir(unit)
		b.must(err)
		r := &attempt.Record{
			Version: attempt.Version, Run: store.NewID(now), ID: store.NewID(now), Unit: unit.ID, Sources: heir.Sources, Lineage: heir.Lineage,
			Started: now, Finished: now, Budget: unit.Budget, Duration: time.Duration(i), PastRequires: true, ReachedTests: true, Alone: true,
		}
		for _, e := range unit.Expected {
			r.Checks = append(r.Checks, attempt.Check{
				Behaviour: e.Behaviour, Variant: e.Variant, Pattern: e.Pattern.Text, Want: 1, Tally: attempt.Tally{Passed: 1, Slowest: time.Duration(i)},
			})
		}
		data, _ := json.Marshal(r)
		b.must(files.ReplaceLightly(filepath.Join(p.Store.Dir, "attempts", store.Slug(unit.ID), r.ID+"_"+r.Sources+".json"), data))
	}
	b.in(p.Plan.Root).do(b.confrun, "record")
	return p.Plan.Root
}

// BenchmarkShards compares with a bound that no split can beat: an even share of the total, or the longest unit.
func BenchmarkShards(b *testing.B) {
	const jobs = 20
	units := testproject.Open(b, b.TempDir(), map[string]string{plan.FileName: rowsConfig(270)}).Plan.Units
	var ratios []float64
	for seed := uint64(0); b.Loop(); seed++ {
		random, durations := rand.New(rand.NewPCG(seed, 0)), map[string]time.Duration{}
		var total, longest, slowest time.Duration
		for _, unit := range units {
			took := time.Second + time.Duration(random.ExpFloat64()*float64(time.Minute))
			durations[unit.ID], total, longest = took, total+took, max(longest, took)
		}
		for _, shard := range plan.Shard(units, durations, jobs) {
			var took time.Duration
			for _, unit := range shard {
				took += durations[unit.ID]
			}
			slowest = max(slowest, took)
		}
		ratios = append(ratios, float64(slowest)/float64(max(longest, total/jobs)))
	}
	fmt.Printf("\n| 270 rows on %d jobs, in %d seeded plans | best | worst |\n|---|---|---|\n| the slowest job, beside the bound | %.3f | %.3f |\n",
		jobs, len(ratios), slices.Min(ratios), slices.Max(ratios))
}
