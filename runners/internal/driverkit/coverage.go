package driverkit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/confrun/confrun/runners/internal/driver"
)

// ReadCoverage gives what the tool left in the attempt's CoverageFolder, in the form that the toolchain merges.
type ReadCoverage func(Attempt) ([]byte, error)

// CoverageFolder is where the tool is to write what it measures. It is there only while Measure runs.
func (a Attempt) CoverageFolder() string { return filepath.Join(a.Results, "coverage") }

// Measure makes the attempt, and adds its coverage to the report if the suite was built for that.
func (a Attempt) Measure(try func() (driver.Report, error), read ReadCoverage) (driver.Report, error) {
	if !a.Coverage || read == nil {
		return try()
	}
	if err := os.Mkdir(a.CoverageFolder(), 0o755); err != nil {
		return driver.Report{}, err
	}
	defer os.RemoveAll(a.CoverageFolder())
	report, err := try()
	if err != nil || Stopped(report) {
		return report, err
	}
	switch measured, err := read(a); {
	case err == nil:
		report.Coverage = append([]byte{}, measured...)
	case len(report.Tests) == 0: // a tool with nothing to run may write nothing
		report.Coverage = []byte{}
	case errors.Is(err, fs.ErrNotExist):
		report.NoCoverage = a.Transport.Runner + " wrote none; its log may say why"
	default:
		report.NoCoverage = err.Error()
	}
	return report, nil
}
