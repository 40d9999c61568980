package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// knownStreakOf gives a store that has learned a streak of so many records, and their files.
func knownStreakOf(t *testing.T, length, few int) (dir string, paths []string) {
	t.Helper()
	s := openAt(t, t.TempDir())
	for range length {
		r := begin(t, s, "aa", time.Now())
		r.Finished = time.Now()
		must(t, s.Finish(r))
		paths = append(paths, filepath.Join(s.Dir, attemptsFolder, Slug(unit.ID), r.ID+"_aa.json"))
	}
	_, err := s.Telling(unit, "aa", few)
	must(t, err)
	return s.Dir, paths
}

func TestADamagedRecordNeverStandsForItsStreak(t *testing.T) {
	const length = 8
	for _, few := range []int{1, 3} {
		for damaged := range length {
			dir, paths := knownStreakOf(t, length, few)
			must(t, os.Truncate(paths[damaged], 0))
			records, err := openAt(t, dir).Telling(unit, "aa", few)
			must(t, err)
			counted, inRow, longest := 0, 0, 0
			for _, r := range records {
				if inRow++; r.Finished.IsZero() {
					inRow = 0
				} else {
					counted += 1 + r.AlikeBefore
				}
				longest = max(longest, inRow)
			}
			// One that is not read again counts as it did while it was whole.
			want := length
			if damaged >= length-few-1 {
				want--
			}
			if counted != want || longest < few {
				t.Errorf("of the last %d, with record %d damaged: %d count, want %d; at most %d in a row", few, damaged, counted, want, longest)
			}
		}
	}
}

func TestMergeRestoresADamagedRecordOfAKnownStreak(t *testing.T) {
	dir, paths := knownStreakOf(t, 8, 3)
	good := t.TempDir()
	_, err := openAt(t, dir).Pack(good, nil)
	must(t, err)
	whole, err := os.ReadFile(paths[1])
	must(t, err)
	// A power cut leaves a file empty, or of its full size and all zeros.
	must(t, os.WriteFile(paths[1], make([]byte, len(whole)), 0o644))
	must(t, os.Truncate(paths[6], 0))
	if merged, err := openAt(t, dir).Merge(good); err != nil || merged.Added != 2 {
		t.Fatalf("got %v, %v; want 2 added", merged, err)
	}
	for _, r := range attempts(t, dir, "aa") {
		if r.Finished.IsZero() {
			t.Errorf("%s is still damaged", r.ID)
		}
	}
}
