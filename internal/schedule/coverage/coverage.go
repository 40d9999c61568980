// Package coverage keeps each attempt's coverage, and joins that of a selection into one file for each tool.
package coverage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// Keep stores what an attempt measured, or else why it has nothing.
func Keep(s *store.Store, r *attempt.Record, report runners.Report) error {
	switch {
	case report.Coverage != nil:
		return files.ReplaceLightly(s.Coverage(r), report.Coverage)
	case report.NoCoverage != "":
		return os.WriteFile(s.NoCoverage(r), []byte(report.NoCoverage), 0o644)
	}
	return nil
}

// ranThrough reports whether the attempt ran its tests to their end, on the code of its sources.
func ranThrough(r *attempt.Record) bool {
	return r.ReachedTests && r.Faults == (attempt.Faults{}) && r.Edited == "" && r.RanAs == ""
}

// Measured gives the finding's newest attempt whose coverage counts, or nil.
func Measured(s *store.Store, f verdict.Finding) *attempt.Record {
	for _, r := range slices.Backward(f.Attempts()) {
		if ranThrough(r) && files.IsRegular(s.Coverage(r)) {
			return r
		}
	}
	return nil
}

// Request asks for the coverage of some units, on their current sources.
type Request struct {
	Project *project.Project
	Units   []plan.Unit
	Dir     string
	// EverySetting takes the attempts on each image and toolchain, and not just on the newest.
	EverySetting bool
	Notef        func(format string, args ...any)
}

// Write writes all that there is. Its error also names the units that ran through and measured nothing.
func (r Request) Write(ctx context.Context) error {
	parts, formats := map[string]map[string]string{}, map[string]runners.Coverage{}
	var unrun []string
	lacking := map[string][]string{} // units, by the reason
	for _, unit := range r.Units {
		format := runners.CoverageOf(unit.Transport)
		if formats[format.File] = format; parts[format.File] == nil {
			parts[format.File] = map[string]string{}
		}
		findings, err := r.findings(unit)
		if err != nil {
			return err
		}
		for _, f := range findings {
			if measured := Measured(r.Project.Store, f); measured != nil {
				parts[format.File][measured.ID+unit.ID] = r.Project.Store.Coverage(measured)
			} else if reason := r.whyUnmeasured(f); reason != "" {
				lacking[reason] = append(lacking[reason], unit.ID)
			} else {
				unrun = append(unrun, unit.ID)
			}
		}
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(formats)) {
		errs = append(errs, r.writeFile(ctx, formats[name], parts[name]))
	}
	if unrun != nil {
		r.Notef("the coverage lacks %s, whose tests did not run through", named(unrun))
	}
	for _, reason := range slices.Sorted(maps.Keys(lacking)) {
		errs = append(errs, fmt.Errorf("the coverage lacks %s: %s", named(lacking[reason]), reason))
	}
	return errors.Join(errs...)
}

func (r Request) findings(unit plan.Unit) (all []verdict.Finding, err error) {
	findings, err := r.Project.FindingsOnStack(unit)
	if !r.EverySetting {
		return findings, err
	}
	for _, f := range findings {
		all = append(all, f.InEachSetting()...)
	}
	return all, err
}

// whyUnmeasured gives "" if no attempt ran through.
func (r Request) whyUnmeasured(f verdict.Finding) string {
	for _, record := range slices.Backward(f.Attempts()) {
		if ranThrough(record) {
			const longest = 1024
			reason, _ := files.Head(r.Project.Store.NoCoverage(record), longest)
			return cmp.Or(logs.Clean(string(reason), longest), "it was not measured; give --coverage to each `exec`, with --resume to run only what lacks it")
		}
	}
	return ""
}

// writeFile takes the parts by keys that sort as their attempts do.
func (r Request) writeFile(ctx context.Context, format runners.Coverage, byAttempt map[string]string) error {
	path := filepath.Join(r.Dir, format.File)
	if len(byAttempt) == 0 {
		return nil
	}
	var parts []string
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(byAttempt))) {
		parts = append(parts, byAttempt[key])
	}
	merged, err := format.Merge(ctx, r.Project.Plan.Root, parts)
	if err == nil {
		err = files.Replace(path, merged)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	r.Notef("wrote the coverage to %s", path)
	return nil
}

func named(units []string) string {
	const shown = 5
	if units = slices.Compact(units); len(units) > shown {
		return fmt.Sprintf("%s and %d more units", strings.Join(units[:shown], ", "), len(units)-shown)
	}
	return strings.Join(units, ", ")
}
