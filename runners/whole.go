package runners

import "github.com/confrun/confrun/runners/internal/reports"

// ReadWholeReport is ReadReport, but also refuses `go test -json` output that is damaged or cut off.
func ReadWholeReport(path string) ([]Test, error) { return reports.ListWhole(path) }
