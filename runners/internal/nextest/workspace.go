package nextest

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/runners/internal/driverkit"
)

var askWorkspace = []string{"cargo", "metadata", "--format-version=1", "--no-deps"}

// workspace is what askWorkspace tells in one folder.
type workspace struct {
	Root     string   `json:"workspace_root"`
	Target   string   `json:"target_directory"`
	Build    string   `json:"build_directory"`
	Defaults []string `json:"workspace_default_members"` // the ids of those that cargo takes in that folder
	Members  []member `json:"packages"`
}

type member struct {
	ID, Name string
	Manifest string `json:"manifest_path"`
	Targets  []target
}

type target struct {
	Name    string
	Kind    []string
	Doctest bool
}

func readWorkspace(documents [][]byte) (w workspace, err error) {
	if err := json.Unmarshal(last(documents), &w); err != nil {
		return w, fmt.Errorf("the answer of cargo metadata cannot be read: %w", err)
	}
	return w, nil
}

// chosen gives the members that cargo takes with those of its flags that choose packages.
func (w workspace) chosen(flags []string) []member {
	var wanted, excluded []string
	for i, flag := range flags {
		name := driverkit.FlagAmong(flag, "--package -p* --exclude --workspace --all")
		value := strings.TrimPrefix(strings.TrimPrefix(flag, name), "=")
		if value == "" && i+1 < len(flags) {
			value = flags[i+1]
		}
		switch name {
		case "--package", "-p":
			wanted = append(wanted, value)
		case "--workspace", "--all":
			wanted = append(wanted, "*")
		case "--exclude":
			excluded = append(excluded, value)
		}
	}
	return slices.DeleteFunc(slices.Clone(w.Members), func(m member) bool {
		if len(wanted) == 0 {
			return !slices.Contains(w.Defaults, m.ID)
		}
		return !slices.ContainsFunc(wanted, m.isNamed) || slices.ContainsFunc(excluded, m.isNamed)
	})
}

// isNamed takes a package's id, or its name or a glob with any version after it.
func (m member) isNamed(spec string) bool {
	glob, _, _ := strings.Cut(spec, "@")
	matches, _ := path.Match(glob, m.Name) // a malformed glob names nothing
	return matches || spec == m.ID
}
