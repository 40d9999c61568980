package testenv

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Update is the flag that has tests write the files that they otherwise compare with.
var Update = flag.Bool("update", false, "write golden and generated files again")

// packageDir is taken before any test changes the working directory.
var packageDir, _ = os.Getwd()

// Golden compares got with testdata/NAME.golden, or writes that file under -update.
func Golden(t testing.TB, name, got string) {
	t.Helper()
	file := filepath.Join("testdata", filepath.FromSlash(name)+".golden")
	path := filepath.Join(packageDir, file)
	if *Update {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; run the test with -update to write it", err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; if the change is right, run the test with -update (-want +got):\n%s", file, diff)
	}
}
