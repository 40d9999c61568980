package dotnet

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/stale"
)

//go:embed fresh.targets
var freshTargets []byte

// freshOutput gives the flags by which a build keeps no output of other sources. Call done once it has ended, in any way.
func freshOutput(ctx context.Context, s driver.Suite) (flags []string, done func(), err error) {
	sources := stale.Read(ctx, s.Root)
	targets, stamps := filepath.Join(s.Scratch, "fresh.targets"), filepath.Join(s.Scratch, "stamps")
	longAgo := time.Unix(1e9, 0) // a new import would have everything compiled again
	err = errors.Join(os.MkdirAll(stamps, 0o755), os.WriteFile(targets, freshTargets, 0o644), os.Chtimes(targets, longAgo, longAgo))
	done = func() {
		if !sources.Touched() {
			return
		}
		// What was compiled before the edit may have been written after it, and so looks up to date.
		notes, _ := os.ReadDir(stamps)
		for _, note := range notes {
			stamp, _ := os.ReadFile(filepath.Join(stamps, note.Name()))
			os.Remove(strings.TrimSpace(string(stamp)))
		}
	}
	return []string{"-p:CustomAfterDirectoryBuildTargets=" + escape(targets), "-p:ConfrunMoved=" + sources.Moved}, done, err
}

// escape hides from MSBuild the characters that it would read in a path.
var escape = strings.NewReplacer("%", "%25", ";", "%3B", ",", "%2C", "$", "%24", "@", "%40", "*", "%2A", "?", "%3F",
	"'", "%27", `"`, "%22", "&", "%26", "<", "%3C").Replace
