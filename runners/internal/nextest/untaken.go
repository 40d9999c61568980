package nextest

import (
	"context"
	"io"
	"regexp"
	"slices"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

var listedTest = regexp.MustCompile(`(?m): test$`)

// untaken gives the packages whose tests `cargo test` would run, and that no claim takes.
func (b *built) untaken(ctx context.Context, a driverkit.Attempt, claims []plan.Claim) (untaken []string, err error) {
	a.Env = slices.Concat(a.Env, b.targetEnv)
	left := b.workspace.chosen(nil)
	take := func(taken []member) {
		left = slices.DeleteFunc(left, func(m member) bool {
			return slices.ContainsFunc(taken, func(other member) bool { return files.Real(other.Manifest) == files.Real(m.Manifest) })
		})
	}
	take(b.workspace.chosen(b.args.packages))
	for _, claim := range claims {
		theirs := b.workspace
		if _, found := files.FindAbove(claim.Dir, "Cargo.toml"); len(left) == 0 || !found && len(claim.Packages) == 0 {
			continue
		} else if found && claim.Dir != a.RealDir() {
			output, err := a.Ask(ctx, claim.Dir, slices.Concat(askWorkspace, b.args.metadata))
			if err != nil {
				return nil, err
			}
			if theirs, err = readWorkspace(splitOutput([]byte(output), io.Discard)); err != nil {
				return nil, err
			}
		}
		take(theirs.chosen(packageFlags(claim.Packages)))
	}
	// Only a package's own binaries can tell whether it has tests. One that does not compile fails `cargo test` too.
	for _, m := range left {
		output, err := a.Ask(ctx, a.RealDir(), slices.Concat([]string{"cargo", "test", "--package", m.ID}, b.args.compiling, []string{"--", "--list"}))
		if err != nil && !driverkit.Refused(err) {
			return nil, err
		}
		if err != nil || listedTest.MatchString(output) {
			untaken = append(untaken, m.Name)
		}
	}
	return untaken, nil
}
