package jvm

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
)

func TestVersionIsThatOfTheUnitsOwnJava(t *testing.T) {
	testenv.NeedTool(t, "java")
	s := driver.Suite{Transport: &plan.Transport{Dir: "."}, Root: t.TempDir()}
	if got, err := Maven.Version(t.Context(), s); !regexp.MustCompile(`^Java \d[\d._]*$`).MatchString(got) {
		t.Errorf("got %q, %v", got, err)
	}

	home := t.TempDir()
	testenv.WriteFiles(t, home, map[string]string{"bin/java": "#!/bin/sh\necho 'openjdk full version \"1.8.0_402-b06\"' >&2\n"})
	if err := os.Chmod(filepath.Join(home, "bin", "java"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, s.ToolEnv = range [][]string{{"JAVA_HOME=" + home}, {"JAVA_HOME=", "PATH=" + filepath.Join(home, "bin")}} {
		if got, err := Gradle.Version(t.Context(), s); got != "Java 1.8.0_402" {
			t.Errorf("%q: got %q, %v", s.ToolEnv, got, err)
		}
	}
	s.ToolEnv = []string{"JAVA_HOME=" + s.Root}
	if got, err := Maven.Version(t.Context(), s); err == nil {
		t.Errorf("got %q from a folder with no Java", got)
	}
}
