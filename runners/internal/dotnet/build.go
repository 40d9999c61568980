package dotnet

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// building lets one build run at a time: test projects share the obj folders of the projects
// that they refer to.
var building = make(chan struct{}, 1)

// xunitOnMTP keeps the application from starting xUnit's own runner, which has other flags.
const xunitOnMTP = "-p:UseMicrosoftTestingPlatformRunner=true"

// project holds the MSBuild properties that say what a build made.
type project struct {
	TargetPath                   string
	TargetFrameworks             string
	RunSettingsFilePath          string
	IsTestingPlatformApplication string
}

func build(ctx context.Context, s driver.Suite, log *os.File) (driver.Built, error) {
	args := splitArgs(s.Transport)
	builder := driverkit.Builder{Suite: s, Log: log, Env: env, Complaint: driverkit.FirstLine(`(?:^|: )error\b[^:]*: `)}
	b := &built{flags: args.run, adapters: args.adapters, settingsFile: args.settingsFile, settings: args.settings}
	ready := driverkit.Built{Suite: s, Try: b.try, Boilerplate: boilerplate, Untaken: findUntaken}
	if err := checkPlatform(s); err != nil {
		return nil, err
	}
	fresh, done, err := freshOutput(ctx, s)
	if err != nil {
		return nil, err
	}
	defer done()
	args.build = append(args.build, fresh...)
	if s.Transport.Platform == mtpXunit {
		args.build = append(args.build, xunitOnMTP)
	}
	var settingsFiles []string
	for _, path := range driverkit.Packages(s.Transport, ".") {
		p, err := buildProject(ctx, builder, path, s.Transport.Framework, args.build)
		if err != nil {
			return nil, err
		}
		if usesMTP(s.Transport) && !strings.EqualFold(p.IsTestingPlatformApplication, "true") {
			return nil, fmt.Errorf("the project in %s is no Microsoft.Testing.Platform application; set `platform: vstest`", path)
		}
		b.assemblies = append(b.assemblies, p.TargetPath)
		if !slices.Contains(settingsFiles, p.RunSettingsFilePath) {
			settingsFiles = append(settingsFiles, p.RunSettingsFilePath)
		}
	}
	switch {
	case usesMTP(s.Transport):
		return ready, nil
	case args.settingsFile != nil:
	case len(settingsFiles) > 1:
		return nil, fmt.Errorf("the projects of transport %s differ in RunSettingsFilePath; name one file with --settings in its args", s.Transport.Name)
	case settingsFiles[0] != "":
		b.settingsFile = []string{"--settings", settingsFiles[0]}
	}
	b.discover(ctx, builder)
	return ready, ctx.Err()
}

func buildProject(ctx context.Context, builder driverkit.Builder, path, framework string, flags []string) (project, error) {
	answer := filepath.Join(builder.Scratch, "dotnet-p.json")
	argv := slices.Concat([]string{
		"dotnet", "build", path, "--disable-build-servers", "-tl:off", "-t:Build", "-getResultOutputFile:" + answer,
		"-getProperty:TargetPath,TargetFrameworks,RunSettingsFilePath,IsTestingPlatformApplication",
	}, flags)
	if framework != "" {
		argv = append(argv, "--framework", framework)
	}
	select {
	case building <- struct{}{}:
	case <-ctx.Done():
		return project{}, fmt.Errorf("waiting for another transport's dotnet build: %w", context.Cause(ctx))
	}
	_, err := builder.Run(ctx, argv...)
	<-building
	if err != nil {
		return project{}, err
	}

	var result struct{ Properties project }
	data, err := os.ReadFile(answer)
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	if err != nil {
		return project{}, fmt.Errorf("dotnet build did not say what it built, which needs SDK 8.0.300 or later: %w", err)
	}
	p := result.Properties
	frameworks := strings.Fields(strings.ReplaceAll(p.TargetFrameworks, ";", " "))
	switch {
	case p.TargetPath != "":
		return p, os.Remove(answer)
	case framework == "" && len(frameworks) == 1:
		return buildProject(ctx, builder, path, frameworks[0], flags)
	case framework == "" && len(frameworks) > 1:
		return p, fmt.Errorf("the project in %s targets %s; choose one with `framework`", path, strings.Join(frameworks, " and "))
	}
	return p, fmt.Errorf("%s builds no assembly; list test projects under `packages`", path)
}

var (
	jsonComments = regexp.MustCompile(`(?m)^\s*//.*|(?s:/\*.*?\*/)`)
	choosesMTP   = regexp.MustCompile(`(?i)"runner"\s*:\s*"Microsoft\.Testing\.Platform"`)
)

// checkPlatform refuses VSTest where the global.json that the SDK obeys has taken `dotnet test` away from it.
func checkPlatform(s driver.Suite) error {
	dir, found := files.FindAbove(driverkit.Dir(s), "global.json")
	if !found || usesMTP(s.Transport) {
		return nil
	}
	path := filepath.Join(dir, "global.json")
	if text, _ := os.ReadFile(path); !choosesMTP.Match(jsonComments.ReplaceAll(text, nil)) { // the build says why it cannot be read
		return nil
	}
	return fmt.Errorf("%s selects Microsoft.Testing.Platform; set `platform: mtp` on transport %s, or `platform: mtp-xunit` for xUnit",
		files.Nearby(path), s.Transport.Name)
}
