package gotest

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

func filter(s driverkit.Selection) []string {
	flags := []string{"-test.run", RunPattern(s)}
	if len(s.Skip) > 0 {
		flags = append(flags, "-test.skip", SkipPattern(s))
	}
	return flags
}

// RunPattern gives the value of -run.
func RunPattern(s driverkit.Selection) string {
	if s.All() {
		return "."
	}
	return either(alternatives(s.Take))
}

// SkipPattern gives the value of -skip. Go stops at the first alternative that matches, even one that
// matches only a parent, so those with the fewest levels come first.
func SkipPattern(s driverkit.Selection) string {
	levels := func(p plan.Pattern) int { return strings.Count(p.Text, "/") }
	sorted := slices.SortedStableFunc(slices.Values(s.Skip), func(a, b plan.Pattern) int { return levels(a) - levels(b) })
	return either(driverkit.Fitting(alternatives(sorted)))
}

// alternatives cannot share brackets, since Go splits a pattern at each "|" and then at each "/".
func alternatives(patterns []plan.Pattern) []string {
	return driverkit.Texts(patterns, func(text string) string {
		return "^" + strings.NewReplacer(`\*`, ".*", "/", "$/^").Replace(regexp.QuoteMeta(text)) + "$"
	})
}

func either(alternatives []string) string { return cmp.Or(strings.Join(alternatives, "|"), "^$") }

// among reports whether one of the go command's package patterns, given in dir, takes the package.
func (pkg testPackage) among(patterns []string, dir string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		name := pkg.importPath
		if strings.HasPrefix(pattern, ".") {
			name, pattern = filepath.ToSlash(pkg.dir), filepath.ToSlash(filepath.Join(dir, pattern))
		}
		expression := strings.NewReplacer(`/\.\.\.$`, `(/.*)?$`, `\.\.\.`, `.*`).Replace("^" + regexp.QuoteMeta(pattern) + "$")
		return regexp.MustCompile(expression).MatchString(name)
	})
}
