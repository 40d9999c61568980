package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/schedule/coverage"
	"github.com/confrun/confrun/internal/sources"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners"
)

// runTests runs the task's one process, and puts what it showed in the record of each of its units.
func (r *run) runTests(ctx context.Context, t *task, records []*attempt.Record, env []string) {
	attempts, units := r.project.Store, t.units()
	results := filepath.Join(attempts.LogDir(records[0]), "results")
	log, err := openLog(attempts.Log(records[0]))
	if err == nil {
		defer log.Close()
		err = os.Mkdir(results, 0o755)
	}
	if err != nil {
		for _, record := range records {
			record.Faults.Crashed = "cannot keep the output: " + err.Error()
		}
		return
	}
	tree := sources.TreeOf(records[0].Sources)
	signs := signsFor(r.project.Plan, t.unit, t.stack)
	watchedMachine := watchMachine(t.build.root, results, cmp.Or(proc.Getenv(env, "TMPDIR"), os.TempDir()))
	report, err := t.build.built.Run(ctx, runners.Request{
		Unit: jointUnit(units), Env: env, Log: log, LogLimit: r.project.Plan.LogLimit, Results: results, Sought: signs.patterns(),
		Tree: tree, Secrets: r.redactor(t, env),
	})
	machineFault := watchedMachine()
	_ = os.Remove(results) // only if the runner left it empty
	if err != nil {
		for _, record := range records {
			record.Doubts.Machine, record.Faults.BuildFailed = machineFault, err.Error()
		}
		return
	}

	undeclared := r.project.Undeclared(t.unit, t.build.root, report.Opened)
	edited := cmp.Or(t.build.edited, r.project.TouchedInStack(t.unit.Stack))
	if edited == "" && !t.build.inCopy() {
		edited = r.project.Touched(t.unit) // even built tests read files as they run
	}
	if edited == "" && report.Remember != nil {
		report.Remember()
	}
	for i := range report.Tests {
		report.Tests[i].ByHand = inDir(t.unit.Transport.Dir, report.Tests[i].ByHand)
	}
	for i, took := range sharesOfTime(units, report) {
		record := records[i]
		record.ReachedTests, record.Edited, record.Doubts.Machine = true, edited, machineFault
		record.Faults.TimedOut, record.Faults.LogLimit, record.Faults.Crashed = report.TimedOut, report.LogLimit, report.Crashed
		record.Faults.OtherCode, record.Faults.Undeclared = report.OtherCode, undeclared
		record.ExitCode, record.Duration, record.OpenKnown = report.ExitCode, took, report.OpenKnown
		record.Finished = time.Now().UTC()
		tally(record, units[i], r.project.Plan, report, signs)
		if len(units) > 1 && exitIsHidden(record) {
			record.Faults.Crashed = "another unit of its batch failed, so the exit code does not show whether this one ended well"
		}
		if cause, _ := verdict.Ending(record); cause.Traits().OutputExplains {
			const lines = 8
			record.Output = cmp.Or(report.Output, logs.Tail(log.Name(), lines))
		}
		record.PortClash = !t.unit.Transport.Exclusive && sawPortInUse(report, record.Output)
		if err := cmp.Or(writeTestNames(attempts.TestNames(record), report.Tests), coverage.Keep(attempts, record, report)); err != nil {
			record.Faults.Crashed = cmp.Or(record.Faults.Crashed, fmt.Sprintf("cannot keep the output: %v", cmp.Or(errors.Unwrap(err), err)))
		}
	}
}

func writeTestNames(path string, tests []runners.Test) error {
	var names strings.Builder
	for _, test := range tests {
		if !test.Parent {
			names.WriteString(strings.ReplaceAll(test.Name, "\n", " ") + "\n")
		}
	}
	return os.WriteFile(path, []byte(names.String()), 0o644)
}
