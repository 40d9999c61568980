package runners

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/proc"
)

// dotnetBuilding lets one build run at a time: test projects share the obj folders of the projects
// that they refer to.
var dotnetBuilding = make(chan struct{}, 1)

var dotnetComplaint = regexp.MustCompile(`(?:^|: )error\b[^:]*: `)

const dotnetListBudget = time.Minute

// dotnetProject holds the MSBuild properties that say what a build made.
type dotnetProject struct {
	TargetPath                   string
	TargetFrameworks             string
	RunSettingsFilePath          string
	IsTestingPlatformApplication string
}

func (dotnetTool) build(ctx context.Context, suite Suite, log *os.File) (Built, error) {
	args := dotnetSplit(suite.Transport)
	built := &dotnetSuite{suite: suite, flags: args.run, settingsFile: args.settingsFile, settings: args.settings}
	projects := suite.Transport.Packages
	if len(projects) == 0 {
		projects = []string{"."}
	}
	var settingsFiles []string
	for _, path := range projects {
		project, err := dotnetBuild(ctx, suite, log, path, suite.Transport.Framework, args.build)
		if err != nil {
			return nil, err
		}
		if dotnetUsesMTP(suite.Transport) && !strings.EqualFold(project.IsTestingPlatformApplication, "true") {
			return nil, fmt.Errorf("the project in %s is no Microsoft.Testing.Platform application; set `platform: vstest`", path)
		}
		built.assemblies = append(built.assemblies, project.TargetPath)
		if !slices.Contains(settingsFiles, project.RunSettingsFilePath) {
			settingsFiles = append(settingsFiles, project.RunSettingsFilePath)
		}
	}
	if dotnetUsesMTP(suite.Transport) {
		return built, nil
	}
	switch {
	case args.settingsFile != nil:
	case len(settingsFiles) > 1:
		return nil, fmt.Errorf("the projects of transport %s differ in RunSettingsFilePath; name one file with --settings in its args", suite.Transport.Name)
	case settingsFiles[0] != "":
		built.settingsFile = []string{"--settings", settingsFiles[0]}
	}
	built.names = built.discover(ctx, log)
	return built, ctx.Err()
}

func dotnetBuild(ctx context.Context, suite Suite, log *os.File, path, framework string, flags []string) (dotnetProject, error) {
	answer := filepath.Join(suite.Scratch, "dotnet-project.json")
	argv := slices.Concat([]string{
		"dotnet", "build", path, "--disable-build-servers", "-tl:off", "-t:Build", "-getResultOutputFile:" + answer,
		"-getProperty:TargetPath,TargetFrameworks,RunSettingsFilePath,IsTestingPlatformApplication",
	}, flags)
	if framework != "" {
		argv = append(argv, "--framework", framework)
	}
	select {
	case dotnetBuilding <- struct{}{}:
	case <-ctx.Done():
		return dotnetProject{}, fmt.Errorf("waiting for another transport's dotnet build: %w", context.Cause(ctx))
	}
	err := reportedBuild(ctx, suite, log, argv, dotnetEnv, dotnetComplaint)
	<-dotnetBuilding
	if err != nil {
		return dotnetProject{}, err
	}

	var result struct{ Properties dotnetProject }
	data, err := os.ReadFile(answer)
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	if err != nil {
		return dotnetProject{}, fmt.Errorf("dotnet build did not say what it built, which needs SDK 8.0.300 or later: %w", err)
	}
	project := result.Properties
	frameworks := strings.Fields(strings.ReplaceAll(project.TargetFrameworks, ";", " "))
	switch {
	case project.TargetPath != "":
		return project, os.Remove(answer)
	case framework == "" && len(frameworks) == 1:
		return dotnetBuild(ctx, suite, log, path, frameworks[0], flags)
	case framework == "" && len(frameworks) > 1:
		return project, fmt.Errorf("the project in %s targets %s; choose one with `framework`", path, strings.Join(frameworks, " and "))
	}
	return project, fmt.Errorf("%s builds no assembly; list test projects under `packages`", path)
}

// discover lists the tests' names, by which filters are made exact. Where that fails, as when an
// adapter needs the stack to list its tests, filters stay as the grammar alone allows.
func (d *dotnetSuite) discover(ctx context.Context, log *os.File) []string {
	list := filepath.Join(d.suite.Scratch, "dotnet-tests.txt")
	listing := []string{"--ListFullyQualifiedTests", "--ListTestsTargetPath:" + list}
	result, err := proc.Run(ctx, proc.Spec{
		Argv:     slices.Concat([]string{"dotnet", "test"}, d.assemblies, listing, d.settingsFile, []string{"--"}, d.settings),
		Dir:      reportedDir(d.suite),
		Env:      dotnetEnv,
		Output:   log,
		Budget:   dotnetListBudget,
		Registry: d.suite.Processes,
	})
	if err != nil || result.Stopped() || result.ExitCode != 0 {
		return nil
	}
	data, _ := os.ReadFile(list) // absent when there are no tests
	names := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	slices.Sort(names)
	return slices.Compact(names)
}
