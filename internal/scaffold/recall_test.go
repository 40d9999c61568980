package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/scaffold/survey"
)

func TestWhatARunWroteIsKnownByItsOutermostFolder(t *testing.T) {
	dir, began := t.TempDir(), time.Now().Add(time.Hour)
	old, fresh := []string{"t/test_a.py"}, []string{"t/a.out", "out/deep/a", "out/b", "uv.lock", "ignored", "tracked"}
	testenv.WriteFiles(t, dir, repositoryFiles{".gitignore": "ignored"})
	for _, name := range append(old, fresh...) {
		testenv.WriteFiles(t, dir, repositoryFiles{name: ""})
	}
	for _, name := range fresh {
		if err := os.Chtimes(filepath.Join(dir, name), time.Time{}, began.Add(time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{{"init"}, {"add", "tracked"}} {
		if said, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
	}
	s := &scaffolding{root: dir, repo: new(survey.Repository)}
	same(t, []string{"out", "t/a.out"}, s.writtenSince(t.Context(), began))
	wantNotes(t, Result{Notes: s.repo.Notes}, "though git tracks them: tracked.")
}
