package js

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/git"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

var inputs = driver.Inputs{Find: findInputs}

// workspacePackage is what a package.json says of other packages.
type workspacePackage struct {
	Name                                                                  string
	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
	Workspaces                                                            json.RawMessage // a list of globs, or for Yarn an object that holds one
}

// workspacePackages holds the packages of a repository by their folders.
type workspacePackages map[string]workspacePackage

// findInputs takes the packages that hold the tests, those around them, and all that these depend on.
func findInputs(_ context.Context, s driver.Suite) ([]runnerinfo.Input, error) {
	found := driverkit.Found{Root: s.Root}
	packages := workspacePackages{}
	for _, dir := range driverkit.Above(driverkit.Dir(s)) {
		if err := packages.addWorkspace(dir); err != nil {
			return nil, fmt.Errorf("%w: %w", driver.ErrInputsUnknown, err)
		}
	}
	tested := packages.tested(s)
	if tested == nil {
		return nil, fmt.Errorf("%w: no package.json is above its tests", driver.ErrInputsUnknown)
	}
	needed := driverkit.Reach(tested, packages.usedBy)
	found.SortModules(needed, slices.Collect(maps.Keys(packages)), "js,cjs,mjs,jsx,ts,cts,mts,tsx")
	return found.Inputs, nil
}

// addWorkspace adds the package in dir, if there is one, and the members that it or pnpm's own file names.
func (all workspacePackages) addWorkspace(dir string) error {
	if err := all.add(dir); err != nil {
		return err
	}
	var yarn, pnpm struct{ Packages []string }
	var npm []string
	if json.Unmarshal(all[dir].Workspaces, &npm) != nil {
		_ = json.Unmarshal(all[dir].Workspaces, &yarn) // members that are not known stay among the sources
	}
	content, _ := os.ReadFile(filepath.Join(dir, "pnpm-workspace.yaml"))
	if err := yaml.Unmarshal(content, &pnpm); err != nil {
		return err
	}
	globs := slices.Concat(npm, yarn.Packages, pnpm.Packages)
	if globs == nil {
		return nil
	}
	for _, manifest := range git.Files(context.Background(), dir, "--cached", "--others", "--exclude-standard", "--", ":(glob)**/package.json") {
		isMember := false
		for _, glob := range globs {
			if glob, leavesOut := strings.CutPrefix(glob, "!"); doublestar.MatchUnvalidated(path.Clean(glob), path.Dir(manifest)) {
				isMember = !leavesOut
			}
		}
		if !isMember {
			continue
		}
		if err := all.add(filepath.Join(dir, path.Dir(manifest))); err != nil {
			return err
		}
	}
	return nil
}

func (all workspacePackages) add(dir string) error {
	content, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		return nil //nolint:nilerr // it is no package
	}
	var pkg workspacePackage
	err = json.Unmarshal(content, &pkg)
	all[dir] = pkg
	return err
}

// tested gives the packages in which the transport's tests may lie, and those that hold them, whose dependencies they can load.
func (all workspacePackages) tested(s driver.Suite) (dirs []string) {
	var places []string
	for _, entry := range s.Transport.Packages {
		// Jest and Vitest take any part of a path, so only a whole one says where the tests are.
		folder, _, _ := strings.Cut(entry, "*")
		place := files.Resolve(driverkit.Dir(s), folder)
		if _, err := os.Stat(place); err != nil {
			place = driverkit.Dir(s)
		} else if strings.HasSuffix(folder, "/") {
			place += string(filepath.Separator)
		}
		places = append(places, place)
	}
	if places == nil {
		places = []string{driverkit.Dir(s)}
	}
	for dir := range all {
		if slices.ContainsFunc(places, func(place string) bool {
			_, holds := files.Within(dir, place)
			return holds || strings.HasPrefix(dir, place) // "packages/bus" also takes packages/bus-test
		}) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// usedBy gives the folders of the packages that one names, or leads to by a path or an alias.
func (all workspacePackages) usedBy(dir string) (dirs []string) {
	pkg := all[dir]
	for _, dependencies := range []map[string]string{pkg.Dependencies, pkg.DevDependencies, pkg.PeerDependencies, pkg.OptionalDependencies} {
		for name, version := range dependencies {
			_, target, _ := strings.Cut(version, ":")
			for other, candidate := range all {
				if candidate.Name == name || strings.HasPrefix(target, candidate.Name+"@") || target != "" && files.Resolve(dir, target) == other {
					dirs = append(dirs, other)
				}
			}
		}
	}
	return dirs
}
