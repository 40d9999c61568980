package js

import (
	"os"
	"path/filepath"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/coverage"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// coverageFolder gives "" for an attempt that measures nothing.
func coverageFolder(a driverkit.Attempt) string {
	if !a.Coverage {
		return ""
	}
	return a.CoverageFolder()
}

func measureJest(folder string) []string {
	if folder == "" {
		return []string{"--coverage=false"}
	}
	return []string{"--coverage", "--coverageDirectory=" + folder, "--coverageReporters=lcovonly", "--coverageThreshold={}"}
}

// measureVitest leaves it to confrun's reporter to take the thresholds away.
func measureVitest(folder string) []string {
	if folder == "" {
		return []string{"--coverage.enabled=false"}
	}
	return []string{"--coverage.enabled", "--coverage.reportsDirectory=" + folder, "--coverage.reporter=lcovonly", "--coverage.reportOnFailure"}
}

// measureNode leaves it to confrun's reporter to write the file.
func measureNode(folder string) []string {
	if folder == "" {
		return nil
	}
	return []string{"--experimental-test-coverage"}
}

// readCoverage names each file from the config's folder. The tools name it from the one in which they ran.
func (i installed) readCoverage(a driverkit.Attempt) ([]byte, error) {
	trace, err := os.ReadFile(filepath.Join(a.CoverageFolder(), coverage.LCOV.File))
	root, dir := files.Real(a.Root), a.RealDir()
	return coverage.RenameInLCOV(trace, func(path string) string {
		if path = files.Resolve(dir, path); i.isConfruns(a, path) {
			return ""
		}
		if name, _ := files.Within(root, path); i.outputs.Holds(path) {
			return name
		}
		return path
	}), err
}
