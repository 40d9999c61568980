package jvm

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

var fullVersion = regexp.MustCompile(`full version "(\d[\d._]*)`)

// javaVersion asks the Java that the start scripts of Maven and Gradle choose. Its launcher answers without starting a JVM.
func javaVersion(ctx context.Context, s driver.Suite) (string, error) {
	java := "java"
	if home := proc.Getenv(s.ToolEnv, "JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", "java")
	}
	java, err := proc.LookPath(java, driverkit.Dir(s), s.ToolEnv)
	if err != nil {
		return "", fmt.Errorf("%w; install a JDK, or set JAVA_HOME", err)
	}
	command := exec.CommandContext(ctx, java, "-fullversion")
	command.Dir = driverkit.Dir(s)
	command.Env = append(command.Environ(), s.ToolEnv...)
	answer, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s -fullversion failed, so check JAVA_HOME and the PATH: %w", java, err)
	}
	version := fullVersion.FindSubmatch(answer)
	if version == nil {
		return "", fmt.Errorf("%s -fullversion names no version", java)
	}
	return "Java " + string(version[1]), nil
}
