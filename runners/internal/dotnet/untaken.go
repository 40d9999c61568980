package dotnet

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

//go:embed tests.targets
var testsTargets []byte

// findUntaken names the test projects that `dotnet test` would run in the transport's folder, and that no claim takes.
func findUntaken(ctx context.Context, a driverkit.Attempt, claims []plan.Claim) ([]string, error) {
	projects, err := projectsIn(ctx, a)
	projects = slices.DeleteFunc(projects, func(project string) bool {
		return slices.ContainsFunc(claims, func(claim plan.Claim) bool { return takes(claim, project) })
	})
	if err != nil || len(projects) == 0 {
		return nil, err
	}
	untaken, err := withTests(ctx, a, projects)
	for i, project := range untaken {
		if len(filesIn(filepath.Dir(project), isProject)) == 1 {
			project = filepath.Dir(project)
		}
		untaken[i], _ = filepath.Rel(a.RealDir(), project) // both are absolute
	}
	return untaken, err
}

func takes(claim plan.Claim, project string) bool {
	return slices.ContainsFunc(driverkit.Packages(&plan.Transport{Packages: claim.Packages}, "."), func(name string) bool {
		path := files.Real(files.Resolve(claim.Dir, name))
		return path == project || path == filepath.Dir(project)
	})
}

func isProject(name string) bool { return strings.HasSuffix(filepath.Ext(name), "proj") }
func isSolution(name string) bool {
	return strings.HasSuffix(name, ".sln") || strings.HasSuffix(name, ".slnx")
}

func filesIn(dir string, wanted func(name string) bool) (paths []string) {
	entries, _ := os.ReadDir(dir) // the tool has just read it
	for _, entry := range entries {
		if !entry.IsDir() && wanted(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// projectsIn gives the projects of the transport's folder and of its solutions.
func projectsIn(ctx context.Context, a driverkit.Attempt) ([]string, error) {
	projects := filesIn(a.RealDir(), isProject)
	for _, solution := range filesIn(a.RealDir(), isSolution) {
		list, err := a.Ask(ctx, a.RealDir(), []string{"dotnet", "sln", solution, "list"}, env...)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(list) {
			if name := strings.TrimSpace(strings.ReplaceAll(line, `\`, "/")); isProject(name) {
				projects = append(projects, files.Real(files.Resolve(a.RealDir(), name)))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(projects))), nil
}

// withTests has one run of MSBuild say which of the projects are test projects, and keeps those that hold a test.
func withTests(ctx context.Context, a driverkit.Attempt, projects []string) (found []string, err error) {
	folder, err := os.MkdirTemp(a.Results, "projects")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	targets, all := filepath.Join(folder, "tests.targets"), filepath.Join(folder, "all.proj")
	escaped := make([]string, len(projects))
	for i, project := range projects {
		escaped[i] = escape(project)
	}
	traversal := fmt.Sprintf(`<Project><Target Name="Ask"><MSBuild Projects="%s" Targets="ConfrunListSources" SkipNonexistentTargets="true" /></Target></Project>`,
		strings.Join(escaped, ";"))
	if err := errors.Join(os.WriteFile(targets, testsTargets, 0o644), os.WriteFile(all, []byte(traversal), 0o644)); err != nil {
		return nil, err
	}
	argv := []string{
		"dotnet", "msbuild", all, "-nodeReuse:false", "-tl:off", "-verbosity:quiet",
		"-p:CustomAfterDirectoryBuildTargets=" + escape(targets), "-p:CustomAfterMicrosoftCommonCrossTargetingTargets=" + escape(targets),
	}
	if _, err := a.Ask(ctx, a.RealDir(), argv, env...); err != nil {
		return nil, err
	}
	for _, list := range filesIn(folder, func(name string) bool { return filepath.Ext(name) == ".sources" }) {
		text, err := os.ReadFile(list)
		if err != nil {
			return nil, err
		}
		if lines := strings.Split(strings.TrimSpace(string(text)), "\n"); slices.ContainsFunc(lines[1:], mayHoldTests) {
			found = append(found, lines[0])
		}
	}
	return found, nil
}

// A framework finds a test by an attribute, its own or one that its class inherits.
var signOfTests = regexp.MustCompile(`[\[,<]\s*[\w.]*(?:Fact|Theory|Test|Property)\w*\s*[\](,>]|\bclass\b[^{]*:[^{]*(?:Test|Spec|Suite)|\b[Ii]nherits?\b`)

func mayHoldTests(source string) bool {
	text, err := os.ReadFile(source)
	return err != nil || signOfTests.Match(text)
}
