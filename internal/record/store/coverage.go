package store

import (
	"path/filepath"

	"github.com/confrun/confrun/internal/record/attempt"
)

const coverageFile = "coverage"

// Coverage is the file that holds what an attempt measured, if it did.
func (s *Store) Coverage(r *attempt.Record) string { return filepath.Join(s.LogDir(r), coverageFile) }

// NoCoverage is the file that says why an attempt that was to measure coverage has none.
func (s *Store) NoCoverage(r *attempt.Record) string {
	return filepath.Join(s.LogDir(r), "no-coverage.txt")
}
