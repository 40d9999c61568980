package jvm

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/stale"
)

type coordinates struct {
	Group    string `xml:"groupId"`
	Artifact string `xml:"artifactId"`
	Version  string `xml:"version"`
}

// installedCopy gives a Report's OtherCode where the build took one of the repository's own modules ready-made, as it
// does when `dir` is the folder of a module that needs its sibling.
func installedCopy(s driver.Suite, sources stale.Sources) string {
	outsiders, _ := os.ReadFile(filepath.Join(s.Scratch, "outsiders")) // every build that succeeds writes it
	for _, path := range slices.Sorted(maps.Keys(sources.States)) {
		if filepath.Base(path) != "pom.xml" {
			continue
		}
		module := coordinatesIn(path)
		for line := range strings.Lines(string(outsiders)) {
			name, versions, _ := strings.Cut(strings.TrimSpace(line), "\t")
			taken, ofUser, _ := strings.Cut(versions, "\t")
			if name == module.Group+":"+module.Artifact && (taken == module.Version || strings.Contains(module.Version, "${") && taken == ofUser) {
				folder, _ := files.Within(files.Real(s.Root), filepath.Dir(path))
				return fmt.Sprintf("Maven took a ready-made %s, and did not build it from %s; "+
					"set `dir` to the folder that builds both, and name the tests' module under `packages`", name, folder)
			}
		}
	}
	return ""
}

func coordinatesIn(path string) coordinates {
	var project struct {
		coordinates
		Parent coordinates `xml:"parent"`
	}
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		decoder := xml.NewDecoder(file)
		decoder.Strict = false
		decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil } // coordinates are ASCII
		_ = decoder.Decode(&project)                                                                   // they come before most damage
	}
	return coordinates{cmp.Or(project.Group, project.Parent.Group), project.Artifact, cmp.Or(project.Version, project.Parent.Version)}
}
