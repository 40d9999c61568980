package gotest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/confrun/confrun/runners/internal/driverkit"
)

// measureUntested keeps the profile of the packages that have no tests, which `go test` counts too. It runs no code of theirs.
func (b builder) measureUntested(ctx context.Context, importPaths []string) error {
	if !b.suite.Coverage || len(importPaths) == 0 {
		return nil
	}
	profile := filepath.Join(b.Scratch, "untested.out")
	_, err := b.Builder.Run(ctx, slices.Concat([]string{"go", "test", "-coverprofile=" + profile}, b.options.buildFlags(), importPaths)...)
	if err == nil {
		b.untestedProfile, err = os.ReadFile(profile)
	}
	return err
}

func profileOf(a driverkit.Attempt, index int) string {
	return filepath.Join(a.CoverageFolder(), fmt.Sprint(index, ".out"))
}

// coverageSettings are those of `go test`, under which a child process of the test binary counts too.
func (b *binaries) coverageSettings(a driverkit.Attempt, pkg testPackage) (flags, env []string, err error) {
	if !a.Coverage {
		return nil, nil, nil
	}
	counters, err := os.MkdirTemp(a.CoverageFolder(), "counters")
	index := slices.IndexFunc(b.packages, func(other testPackage) bool { return other.importPath == pkg.importPath })
	return []string{"-test.coverprofile=" + profileOf(a, index), "-test.gocoverdir=" + counters}, []string{"GOCOVERDIR=" + counters}, err
}

func (b *binaries) readCoverage(a driverkit.Attempt) ([]byte, error) {
	profiles := slices.Clone(b.untestedProfile)
	for i := range b.packages {
		profile, err := os.ReadFile(profileOf(a, i))
		if err != nil && !os.IsNotExist(err) { // a TestMain may leave before m.Run, as under `go test`
			return nil, err
		}
		profiles = append(profiles, profile...)
	}
	return profiles, nil
}
