package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
)

var unit = plan.Unit{ID: "bus/default/delay", Class: &plan.Class{Behaviours: []*plan.Behaviour{{ID: "FR-2", Count: 1}}}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	must(t, s.Create())
	return s
}

func begin(t *testing.T, s *Store, sources string, at time.Time) *attempt.Record {
	t.Helper()
	r := &attempt.Record{Unit: unit.ID, Sources: sources, Started: at}
	must(t, s.Begin(r))
	return r
}

func attempts(t *testing.T, dir, sources string) []*attempt.Record {
	t.Helper()
	records, err := openAt(t, dir).Attempts(unit, sources)
	must(t, err)
	return records
}

func TestAttemptsComeInTheOrderBegunWhateverTheClockSays(t *testing.T) {
	s := openAt(t, t.TempDir())
	first, _, last := begin(t, s, "aa", time.Now().Add(time.Hour)), begin(t, s, "bb", time.Now()), begin(t, s, "aa", time.Now())
	if got := attempts(t, s.Dir, "aa"); len(got) != 2 || got[0].ID != first.ID || got[1].ID != last.ID {
		t.Fatalf("got %v", got)
	}
}

func TestADamagedRecordStandsAsAbandonedAndANewerFormatIsRefused(t *testing.T) {
	s := openAt(t, t.TempDir())
	r := begin(t, s, "aa", time.Now())
	r.Finished = time.Now()
	must(t, s.Finish(r))
	path := filepath.Join(s.Dir, attemptsFolder, Slug(unit.ID), r.ID+"_aa.json")
	must(t, os.Truncate(path, 30))
	if got := attempts(t, s.Dir, "aa"); len(got) != 1 || !got[0].Finished.IsZero() || !got[0].Covers("FR-2") {
		t.Fatalf("got %v", got)
	}
	must(t, os.WriteFile(path, []byte(`{"version": 2}`), 0o644))
	if _, err := openAt(t, s.Dir).Attempts(unit, "aa"); err == nil {
		t.Fatal("a record of a newer format was read")
	}
}

func TestMergeIsAUnionInWhichAFinishedRecordWins(t *testing.T) {
	job, early, ours := openAt(t, t.TempDir()), openAt(t, t.TempDir()), openAt(t, t.TempDir())
	merge := func(into, from *Store, added int) {
		t.Helper()
		if merged, err := into.Merge(from.Dir); err != nil || merged != (Merged{1, added}) {
			t.Fatalf("got %v, %v; want %d added", merged, err, added)
		}
	}
	r := begin(t, job, "aa", time.Now())
	merge(early, job, 1)
	r.Finished = time.Now()
	must(t, job.Finish(r))
	merge(ours, early, 1)
	merge(ours, job, 1)
	merge(ours, job, 0)
	merge(ours, early, 0)
	if got := attempts(t, ours.Dir, ""); len(got) != 1 || got[0].Finished.IsZero() {
		t.Fatalf("got %v", got)
	}
}

func TestPruningKeepsTheNewestLogsAndAllOfTheRun(t *testing.T) {
	s := openAt(t, t.TempDir())
	var records []*attempt.Record
	for range keptLogs + 3 {
		records = append(records, begin(t, s, "aa", time.Now()))
	}
	must(t, s.PruneLogs(unit.ID, records[2].ID))
	for i, r := range records {
		if _, err := os.Stat(s.LogDir(r)); (err == nil) != (i >= 2) {
			t.Errorf("attempt %d: %v", i, err)
		}
	}
}
