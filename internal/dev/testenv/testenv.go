// Package testenv gives tests the real things that they run against, or skips them and says why.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Missing skips the test, or fails it where CONFRUN_TEST_ALL says that nothing may be skipped.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CONFRUN_TEST_ALL") != "" {
		t.Fatalf("needs %s, and CONFRUN_TEST_ALL forbids a skip", what)
	}
	t.Skipf("needs %s; scripts/setup.sh installs it", what)
}

// NeedTool skips unless each program is on the PATH, and pytest has the plugins that the tests use.
func NeedTool(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program+" on the PATH")
		}
		if program == "pytest" && pytestPluginsError() != nil {
			Missing(t, "pytest-cov, pytest-rerunfailures, pytest-timeout and pytest-xdist")
		}
	}
}

// pytest refuses the flag of a plugin that it lacks. Many machines come with a bare pytest.
var pytestPluginsError = sync.OnceValue(func() error {
	return exec.Command("pytest", "--no-cov", "--reruns=0", "--timeout=0", "--numprocesses=0", "--markers").Run()
})

var engineError = sync.OnceValue(func() error { return exec.Command("docker", "version").Run() })

// NeedDocker skips under -short, and unless an engine answers and already has each image: tests never pull.
func NeedDocker(t testing.TB, images ...string) {
	t.Helper()
	if testing.Short() && os.Getenv("CONFRUN_TEST_ALL") == "" {
		t.Skip("needs Docker, which -short leaves out")
	}
	if engineError() != nil {
		Missing(t, "a Docker engine")
	}
	for _, image := range images {
		if exec.CommandContext(t.Context(), "docker", "image", "inspect", image).Run() != nil {
			Missing(t, "the image "+image)
		}
	}
}

// TakeTurnAtBrokers waits until no other package's tests start many brokers. On two cores, brokers that start
// together miss time limits of their own.
func TakeTurnAtBrokers() (endTurn func()) {
	lock := flock.New(filepath.Join(Root(), "scripts", "local-images.env"), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		panic(err)
	}
	return func() { _ = lock.Unlock() }
}

// Root is the repository's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// WriteFiles writes each content at its path under dir.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

// PublicData reads a file of other projects' public test data, which is kept beside the checkout and never
// in it. Where that data is absent the test skips, even under CONFRUN_TEST_ALL, since no script can install it.
// So each rule that it shows also needs a test with inputs of the project's own.
func PublicData(t testing.TB, parts ...string) string {
	t.Helper()
	data := filepath.Join(Root(), "..", "shared", "data")
	if _, err := os.Stat(data); err != nil {
		t.Skipf("needs %s from the public test data, which is not at %s", filepath.Join(parts...), data)
	}
	content, err := os.ReadFile(filepath.Join(data, filepath.Join(parts...)))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
