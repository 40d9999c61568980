package js

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// index says which tests each file declared when all were last loaded. A JavaScript test's name does not tell its file, so
// only by this can a unit load no more than its own.
type index struct {
	Key   string              // of all on which the names may depend
	Names map[string][]string // by file, from the transport's folder
}

func keyOf(values ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", values)))
}

// indexPath is the same for the units of a configuration.
func indexPath(a driverkit.Attempt) string {
	return filepath.Join(a.Cache, "tests-"+keyOf(a.Unit.Configuration.Name)[:16]+".json")
}

// indexKey takes the config's variables as they are written, since a stack's ports differ from run to run.
func indexKey(a driverkit.Attempt) string {
	shellsOwn := func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL"}, name)
	}
	stack := new(plan.Stack)
	if a.Unit.Stack != nil {
		stack = a.Unit.Stack
	}
	inherited := slices.Sorted(slices.Values(slices.DeleteFunc(os.Environ(), shellsOwn)))
	t := a.Transport
	return keyOf(a.Tree, t.Runner, t.Dir, t.Packages, t.Args, t.Build, a.Unit.Configuration.Env, stack.Name, stack.Env, inherited)
}

// filesOfUnit gives the only files that hold the unit's tests, as absolute paths. It gives nil where that is not known, and where a
// pattern matches nothing, so that real names can be suggested.
func filesOfUnit(a driverkit.Attempt) (paths []string) {
	var known index
	data, err := os.ReadFile(indexPath(a))
	if err != nil || json.Unmarshal(data, &known) != nil || known.Key != indexKey(a) {
		return nil
	}
	holding := map[string]bool{}
	for _, pattern := range driverkit.Select(a.Unit).Take {
		matched := false
		for file, names := range known.Names {
			if slices.ContainsFunc(names, pattern.Match) {
				matched, holding[filepath.Join(a.RealDir(), file)] = true, true
			}
		}
		if !matched {
			return nil
		}
	}
	return slices.Sorted(maps.Keys(holding))
}

// indexKeeper takes the report of an attempt that loaded every file, and gives nil unless that shows all their tests.
func indexKeeper(a driverkit.Attempt, report driver.Report) (keep func()) {
	if driverkit.Stopped(report) || report.OtherCode != "" || len(report.FilteredOut) >= driver.MaxTests {
		return nil
	}
	seen := index{Key: indexKey(a), Names: map[string][]string{}}
	maps.Copy(seen.Names, report.FilteredOutIn)
	for _, test := range report.Tests {
		if test.Parent && test.Status == driver.Failed {
			return nil // a block that broke may have declared only some of its tests
		}
		seen.Names[test.Package] = append(seen.Names[test.Package], test.Name)
	}
	return func() {
		data, _ := json.Marshal(seen)                // these types always can be
		_ = files.ReplaceLightly(indexPath(a), data) // without it, the next attempt loads every file again
	}
}
