package git

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestAHooksVariablesDoNotMoveTheRepository(t *testing.T) {
	testenv.NeedTool(t, "git")
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{".gitignore": "app/built", "app/a b\n": "", "app/built": ""})
	if _, err := Output(t.Context(), dir, "init", "-q"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_DIR", filepath.Join(dir, ".git"))
	app := filepath.Join(dir, "app")
	if got := Files(t.Context(), app, "--others", "--exclude-standard"); !slices.Equal(got, []string{"a b\n"}) || !Ignores(t.Context(), filepath.Join(app, "built")) {
		t.Errorf("got %q", got)
	}
}
