package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/confrun/confrun/internal/runnerinfo"
)

// AutoSources stands, among a transport's Sources, for what the toolchain says that its tests are built from.
const AutoSources = "auto"

func readSources(v value) []string {
	sources := v.distinctItems(func(item value) string {
		if fold(item.line()) == AutoSources {
			return AutoSources
		}
		item.path() // for its checks
		glob, leavesOut := strings.CutPrefix(item.line(), "!")
		switch glob = path.Clean(strings.TrimSpace(glob)); {
		case path.IsAbs(glob):
			item.fail("the glob %q starts with /; write it from the config's folder", glob)
		case !doublestar.ValidatePattern(glob):
			item.fail("the glob %q has a bracket or a brace that is never closed", glob)
		case leavesOut:
			return "!" + glob
		case glob == AutoSources:
			return "./" + glob
		}
		return glob
	})
	if !slices.ContainsFunc(sources, func(glob string) bool { return !strings.HasPrefix(glob, "!") }) {
		v.fail(`sources takes no file; start it with auto or a glob, as in ["**", "!**/*.md"]`)
	} else if strings.HasPrefix(sources[0], "!") {
		v.fail("%q would leave nothing out, since a later glob wins; put it last", sources[0])
	}
	return sources
}

func refuseAuto(t *Transport, s *section) {
	if slices.Contains(t.Sources, AutoSources) && !runnerinfo.Named(t.Runner).FindsInputs {
		s.get("sources").fail("the %s runner cannot tell what its tests are built from; in place of auto, write globs for the tests and the code that they use, such as [%q, \"!**/*.md\"]",
			t.Runner, path.Join(t.Dir, "**"))
	}
}
