package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func installRun(t *testing.T, dir string, env []string, argv ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	command.Dir = dir
	command.Env = append(append(command.Environ(), "GITHUB_ACTIONS="), env...)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", argv, err, out)
	}
	return string(out)
}

// installRunsASuite takes a new repository from nothing to an audited ledger.
func installRunsASuite(t *testing.T, program, version string) {
	t.Helper()
	user := newCheckout(t, map[string]string{
		"go.mod":       "module example.com/bus\n\ngo 1.24\n",
		"bus_test.go":  "package bus\n\nimport \"testing\"\n\nfunc TestDelay(t *testing.T) { t.Log(\"waited\") }\n",
		"confrun.yaml": "version: 1\nclasses:\n  delay: {behaviours: {FR-2: {test: Delay}}}\ntransports:\n  bus: {runner: go, name: \"Test{{test}}\"}\n",
	})
	for _, step := range [][2]string{
		{"--version", "confrun version " + version},
		{"init --workflow", "conformance.yml"},
		{"exec", "1 unit: 1 passed"},
		{"record", "Pass"},
		{"audit --complete", "audit passed: 1 earned"},
	} {
		if out := installRun(t, user.dir, nil, append([]string{program}, strings.Fields(step[0])...)...); !strings.Contains(out, step[1]) {
			t.Fatalf("want %q from confrun %s:\n%s", step[1], step[0], out)
		}
	}
}

func TestInstalledConfrunRunsASuiteElsewhere(t *testing.T) {
	t.Parallel()
	published := newCheckout(t, nil)
	published.copyIn(".")
	actionsCommit(published)
	published.git("tag", "v0.7.0")
	// Both ways build in one clone, so that Go compiles confrun's own packages once.
	clone := &checkout{t: t, dir: t.TempDir()}
	published.git("clone", "-q", "file://"+published.dir, clone.dir)
	withoutSources := func(t *testing.T) {
		if err := os.Rename(clone.dir, clone.dir+"-away"); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.Rename(clone.dir+"-away", clone.dir) })
	}

	t.Run("go install", func(t *testing.T) {
		bin := t.TempDir()
		installRun(t, clone.dir, []string{"GOBIN=" + bin, "GOFLAGS=-buildvcs=true"}, "go", "install", "./cmd/confrun")
		withoutSources(t)
		installRunsASuite(t, filepath.Join(bin, "confrun"), "v0.7.0 (")
	})

	t.Run("release archive", func(t *testing.T) {
		testenv.NeedTool(t, "goreleaser")
		// Another target, -trimpath or no cgo would each compile every dependency again.
		config := clone.read(".goreleaser.yaml")
		config = regexp.MustCompile(`targets: .*`).ReplaceAllString(config, "targets: ["+runtime.GOOS+"_"+runtime.GOARCH+"]")
		config = strings.NewReplacer("[-trimpath]", "[]", "[CGO_ENABLED=0]", "[]").Replace(config)
		clone.write(map[string]string{".goreleaser.yaml": config})
		installRun(t, clone.dir, nil, "goreleaser", "release", "--snapshot")

		archive := fmt.Sprintf("confrun_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
		if sum := fmt.Sprintf("%x  %s", sha256.Sum256([]byte(clone.read("dist/"+archive))), archive); !strings.Contains(clone.read("dist/checksums.txt"), sum) {
			t.Errorf("want %q in checksums.txt", sum)
		}
		bin := t.TempDir()
		installRun(t, bin, nil, "tar", "-xzf", filepath.Join(clone.dir, "dist", archive))
		withoutSources(t)
		installRunsASuite(t, filepath.Join(bin, "confrun"), "v0.7.0-SNAPSHOT-")
	})
}
