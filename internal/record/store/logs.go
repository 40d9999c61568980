package store

import (
	"os"
	"path/filepath"

	"github.com/confrun/confrun/internal/record/attempt"
)

const (
	logsFolder = "logs"
	// keptLogs is how many of a unit's attempts keep their logs. Records are small, and all stay.
	keptLogs = 10
)

// LogDir is the folder of everything that an attempt left but its record.
func (s *Store) LogDir(r *attempt.Record) string {
	return filepath.Join(s.Dir, logsFolder, Slug(r.Unit), r.ID)
}

// Log is the file that holds all of an attempt's output.
func (s *Store) Log(r *attempt.Record) string { return filepath.Join(s.LogDir(r), "output.log") }

// BrokerLog is the file that holds what the stack printed during an attempt.
func (s *Store) BrokerLog(r *attempt.Record) string { return filepath.Join(s.LogDir(r), "broker.log") }

// TestNames is the file that lists the tests an attempt reported, one to a line.
func (s *Store) TestNames(r *attempt.Record) string { return filepath.Join(s.LogDir(r), "tests.txt") }

// PruneLogs removes the logs of all but a unit's newest attempts. It spares the attempts of the run
// that has just ended, however many they were.
func (s *Store) PruneLogs(unit, run string) error {
	dir := filepath.Join(s.Dir, logsFolder, Slug(unit))
	attempts, _ := os.ReadDir(dir)
	for _, old := range attempts[:max(0, len(attempts)-keptLogs)] {
		if old.Name() >= run {
			break
		}
		if err := os.RemoveAll(filepath.Join(dir, old.Name())); err != nil {
			return err
		}
	}
	return nil
}
