package runners

import "github.com/confrun/confrun/runners/internal/results"

// ReadWholeReport is ReadReport, but also refuses `go test -json` output that is damaged or cut off.
func ReadWholeReport(path string) ([]Test, error) { return results.ListWhole(path) }
