package coverage

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// Claim makes sure, before a long run, that the units can be measured and their files written in dir, and keeps
// those files out of the sources. Call it before anything reads the sources.
func Claim(ctx context.Context, p *project.Project, units []plan.Unit, dir string) error {
	var names []string
	for _, unit := range units {
		name := runners.CoverageOf(unit.Transport).File
		if name == "" {
			return exit.Usagef("--coverage cannot measure transport %s, whose runner is %s; name only transports that run under %s",
				unit.Transport.Name, unit.Transport.Runner, runners.ThoseWithCoverage())
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	// A folder of confrun's own hides itself from git, with the reports that are made in it, in whichever checkout it ends up.
	entries, _ := os.ReadDir(dir)
	if len(entries) == 0 {
		ignore := filepath.Join(dir, ".gitignore")
		if err := p.ClaimOutput(ignore); err != nil {
			return err
		}
		if err := os.WriteFile(ignore, []byte("*\n"), 0o644); err != nil {
			return exit.Usagef("cannot write in %s: %v", dir, err)
		}
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if len(git.Files(ctx, dir, "--", name)) > 0 {
			return exit.Usagef("git tracks %s, so writing it would change the sources; give --coverage another folder", path)
		}
		if err := p.ClaimOutput(path); err != nil {
			return err
		}
		if err := os.Remove(path); err != nil && !os.IsNotExist(err) { // an earlier run's must not pass for this one's
			return exit.Usagef("cannot write in %s: %v", dir, err)
		}
	}
	return nil
}

// AskedByArgs names the units' transports that measure coverage in every run.
func AskedByArgs(units []plan.Unit) (transports []string) {
	for _, unit := range units {
		if runners.AsksForCoverage(unit.Transport) && !slices.Contains(transports, unit.Transport.Name) {
			transports = append(transports, unit.Transport.Name)
		}
	}
	return transports
}
