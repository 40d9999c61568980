package jvm

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

//go:embed inputs.init.gradle
var gradleInputsScript []byte

const jvmCode = "java,kt,groovy,scala"

// gradleInputs asks Gradle, since its builds are programs.
func gradleInputs(ctx context.Context, s driver.Suite) ([]runnerinfo.Input, error) {
	scratch, err := os.MkdirTemp("", "confrun-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	script, answer := filepath.Join(scratch, "inputs.init.gradle"), filepath.Join(scratch, "answer")
	if err := os.WriteFile(script, gradleInputsScript, 0o644); err != nil {
		return nil, err
	}
	if _, err := driverkit.Ask(ctx, driverkit.Dir(s), nil, slices.Concat([]string{
		findProgram(s, "gradlew", "gradle"), "--no-daemon", "--no-configuration-cache", "--no-watch-fs", "--quiet", "--dry-run",
		"-Dorg.gradle.unsafe.isolated-projects=false", "-Dorg.gradle.problems.report=false", "--init-script", script, "-Pconfrun.answer=" + answer,
	}, driverkit.Packages(s.Transport, "test"), s.Transport.Args)...); err != nil {
		return nil, err
	}
	var build struct {
		Root              string
		Needed, All, More []string
	}
	content, err := os.ReadFile(answer)
	if err := errors.Join(err, json.Unmarshal(content, &build)); err != nil {
		return nil, err
	}
	found := driverkit.Found{Root: s.Root}
	found.SortModules(build.Needed, build.All, jvmCode)
	found.AddIn("", build.More...)
	return found.Inputs, nil
}

// gradleOutline takes the build's own scripts and settings, and the code of its plugins.
func gradleOutline(name string, read func() []byte) []byte {
	if strings.Contains(path.Base(name), "gradle") || path.Ext(name) == ".toml" || strings.Contains(name, "buildSrc/") || strings.Contains(name, "build-logic/") {
		return read()
	}
	return nil
}
