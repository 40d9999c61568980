package stale

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestOnlyWhatArrivesWithItsOwnTimeCountsAsMoved(t *testing.T) {
	longAgo := time.Now().Add(-time.Hour)
	for name, c := range map[string]struct {
		change         func() error
		moved, touched bool
	}{
		"an edit":           {func() error { return os.WriteFile("lib/a", []byte("new"), 0o644) }, false, true},
		"a deletion":        {func() error { return os.Remove("lib/a") }, false, true},
		"a new folder":      {func() error { return errors.Join(os.Mkdir("new", 0o755), os.WriteFile("new/a", nil, 0o644)) }, false, false},
		"an ignored file":   {func() error { return os.Chtimes("spare/a", longAgo, longAgo) }, false, false},
		"an older file":     {func() error { return os.Chtimes("lib/a", longAgo, longAgo) }, true, true},
		"a swapped folder":  {func() error { return errors.Join(os.Rename("lib", "../lib"), os.Rename("spare", "lib")) }, true, true},
		"a link in a place": {func() error { return errors.Join(os.Remove("lib/a"), os.Symlink("b", "lib/a")) }, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			top := filepath.Join(t.TempDir(), "repository")
			testenv.WriteFiles(t, top, map[string]string{".gitignore": "spare", "lib/a": "", "lib/b": "", "spare/a": "", "spare/b": "", "tests/a": ""})
			t.Chdir(top)
			if err := errors.Join(exec.Command("git", "init").Run(), exec.Command("git", "add", ".").Run()); err != nil {
				t.Fatal(err)
			}
			root := filepath.Join(top, "tests") // what lies beside the config counts too
			before := Read(t.Context(), root)
			if err := c.change(); err != nil {
				t.Fatal(err)
			}
			if moved := Read(t.Context(), root).Moved != before.Moved; moved != c.moved || before.Touched() != c.touched {
				t.Errorf("moved: %v, touched: %v", moved, before.Touched())
			}
		})
	}
}
