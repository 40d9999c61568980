package nextest

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// metadata is the answer of `cargo metadata`.
type metadata struct {
	Root     string   `json:"workspace_root"`
	Members  []string `json:"workspace_members"`
	Packages []struct {
		ID, Name string
		Source   *string // nil for a package in a folder
		Manifest string  `json:"manifest_path"`
		Targets  []struct {
			Path string `json:"src_path"`
		}
	}
	Resolve struct {
		Nodes []struct {
			ID           string
			Dependencies []string
		}
	}
}

// findInputs takes the folders of the chosen packages and of those that they depend on, with any feature and on any platform.
func findInputs(ctx context.Context, s driver.Suite) ([]runnerinfo.Input, error) {
	args, _ := splitArgs(s.Transport)
	answer, err := driverkit.Ask(ctx, driverkit.Dir(s), nil, append([]string{"cargo", "metadata", "--format-version=1", "--all-features"}, args.metadata...)...)
	if err != nil {
		return nil, err
	}
	var m metadata
	if err := json.Unmarshal(answer, &m); err != nil {
		return nil, fmt.Errorf("the answer of cargo metadata cannot be read: %w", err)
	}
	dependencies := map[string][]string{}
	for _, node := range m.Resolve.Nodes {
		dependencies[node.ID] = node.Dependencies
	}
	reached := driverkit.Reach(m.chosen(s.Transport.Packages, args.build), func(id string) []string { return dependencies[id] })

	found := driverkit.Found{Root: s.Root}
	var needed, all, outlying []string
	for _, pkg := range m.Packages {
		if pkg.Source != nil {
			continue
		}
		all = append(all, filepath.Dir(pkg.Manifest))
		if slices.Contains(reached, pkg.ID) {
			needed = append(needed, filepath.Dir(pkg.Manifest))
			for _, target := range pkg.Targets { // one may lie outside its package, with its modules beside it
				if !strings.HasPrefix(filepath.Clean(target.Path), filepath.Dir(pkg.Manifest)+string(filepath.Separator)) {
					outlying = append(outlying, filepath.Dir(target.Path))
				}
			}
		}
	}
	found.SortModules(needed, all, "rs")
	found.AddIn("", outlying...)
	found.AddIn(m.Root, "Cargo.toml", "Cargo.lock")
	return found.Inputs, nil
}

// chosen takes every member, unless `packages` alone names them plainly.
func (m metadata) chosen(names, buildArgs []string) (ids []string) {
	for _, pkg := range m.Packages {
		if pkg.Source == nil && slices.Contains(names, pkg.Name) {
			ids = append(ids, pkg.ID)
		}
	}
	widens := func(arg string) bool { return driverkit.FlagAmong(arg, "-p* --package --workspace --all") != "" }
	if len(ids) == 0 || len(ids) != len(names) || slices.ContainsFunc(buildArgs, widens) {
		return m.Members
	}
	return ids
}

func outline(name string, read func() []byte) []byte {
	if extension := path.Ext(name); extension == ".toml" || extension == ".lock" || path.Base(name) == "config" {
		return read()
	}
	return nil
}
