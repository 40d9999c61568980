package survey

import (
	"path"
	"regexp"
	"strings"
)

var (
	rustTest  = regexp.MustCompile(`#\[(\w+::)?(test|rstest)\b`)
	crateName = regexp.MustCompile(`(?m)^\[package\][^\[]*?^name\s*=\s*"([^"]+)"`)
)

func findCargo(r *Repository) []*Project {
	var ps projects
	for _, file := range r.files {
		if path.Ext(file) != ".rs" {
			continue
		}
		crates := r.holders(file, "Cargo.toml")
		if len(crates) == 0 {
			continue
		}
		own, inTests := strings.CutPrefix(within(crates[0], file), "tests/")
		crate := captured(crateName, r.Read(path.Join(crates[0], "Cargo.toml")))
		if crate == "" || !inTests && !rustTest.MatchString(r.Read(file)) {
			continue
		}
		// Each file or folder in tests/ is a binary of its own. Tests beside the code are in the crate's.
		source := Source{file: file, scopes: []string{crate}}
		if binary, _, _ := strings.Cut(strings.TrimSuffix(own, ".rs"), "/"); inTests {
			source.scopes = []string{crate + "::" + binary}
		}
		top := crates[len(crates)-1]
		if !strings.Contains(r.Read(path.Join(top, "Cargo.toml")), "[workspace") {
			top = crates[0]
		}
		// In a workspace that is also a package, Cargo tests only that package unless it is told the others.
		explicit := crateName.MatchString(r.Read(path.Join(top, "Cargo.toml"))) && top != crates[0]
		place := ps.add(Project{Runner: "nextest", Dir: top}, Place{Package: crate, path: within(top, crates[0])}, source)
		place.Project.explicit = place.Project.explicit || explicit
	}
	return ps.all
}
