package runners

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

func TestAVersionIsThatOfTheToolOnTheTestsOwnPath(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ runner, program, language string }{
		{"go", "go", "Go"}, {"pytest", "pytest", "Python"}, {"nextest", "rustc", "Rust"}, {"jest", "node", "Node.js"},
	} {
		t.Run(c.runner, func(t *testing.T) {
			t.Parallel()
			testenv.NeedTool(t, c.program)
			program, _ := exec.LookPath(c.program)
			root := t.TempDir()
			wrapper := "#!/bin/sh\n[ -z \"$BROKEN\" ] || { echo no such version >&2; exit 1; }\nPATH='" + os.Getenv("PATH") + "' exec '" + program + "' \"$@\"\n"
			if err := os.WriteFile(filepath.Join(root, c.program), []byte(wrapper), 0o755); err != nil {
				t.Fatal(err)
			}
			s := Suite{Transport: &plan.Transport{Runner: c.runner, Dir: "."}, Root: root, ToolEnv: []string{"PATH=" + root}}
			version := toolchainOf(s.Transport).Version
			if got, err := version(t.Context(), s); err != nil || !regexp.MustCompile(`^`+c.language+` \d+\.\d+\S*$`).MatchString(got) {
				t.Errorf("got %q, %v", got, err)
			}
			s.ToolEnv = append(s.ToolEnv, "BROKEN=1")
			if got, err := version(t.Context(), s); err == nil || !strings.Contains(err.Error(), "no such version") {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}
