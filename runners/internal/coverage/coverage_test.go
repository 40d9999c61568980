package coverage

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/runners/internal/driver"
)

func merge(t *testing.T, format driver.Coverage, contents ...string) (string, error) {
	t.Helper()
	root := t.TempDir()
	testenv.WriteFiles(t, root, map[string]string{"here.js": ""})
	var parts []string
	for i, content := range contents {
		testenv.WriteFiles(t, root, map[string]string{fmt.Sprint(i): content})
		parts = append(parts, filepath.Join(root, fmt.Sprint(i)))
	}
	merged, err := format.Merge(t.Context(), root, parts)
	return string(merged), err
}

func TestAnOldAccountOfAFileThatNoTestRanAddsNoLines(t *testing.T) {
	got, err := merge(t, Go, "mode: count\nm/a.go:2.1,3.1 1 0\nm/b.go:5.1,6.1 1 0\n", "mode: set\nm/a.go:7.1,8.1 1 1\nm/a.go:7.1,8.1 1 1\nm/b.go:1.1,2.1 1 0\n")
	if want := "mode: set\nm/a.go:7.1,8.1 1 1\nm/b.go:5.1,6.1 1 0\n"; got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
	got, err = merge(t, LCOV, "SF:here.js\nDA:2,0\nend_of_record\n", "SF:here.js\nDA:9,0\nend_of_record\nSF:deleted.js\nDA:1,0\nend_of_record\n")
	if !strings.Contains(got, "\nDA:2,0\nLF:1\n") || strings.Contains(got, "deleted") || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestFunctionsOfOneNameStayApart(t *testing.T) {
	const part = "SF:here.js\nFN:1,get\nFN:5,get\nFNDA:%d,get\nFNDA:0,get\nDA:1,1\nend_of_record\n"
	got, err := merge(t, LCOV, fmt.Sprintf(part, 1), fmt.Sprintf(part, 2))
	if !strings.Contains(got, "FN:1,get\nFN:5,get\nFNF:2\nFNH:1\nFNDA:3,get\nFNDA:0,get\n") || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestADamagedPartIsNamed(t *testing.T) {
	testenv.NeedTool(t, "python3")
	for _, c := range []struct {
		format driver.Coverage
		part   string
	}{{Go, "mode: set\nm/a.go:2.1,3"}, {LCOV, "SF:here.js\nDA:1,1\n"}, {JaCoCo, "***"}, {Python, `{"arcs": tr`}} {
		if _, err := merge(t, c.format, "", c.part); err == nil || !strings.Contains(err.Error(), "1 is damaged") {
			t.Errorf("%s: got %v", c.format.File, err)
		}
	}
}
