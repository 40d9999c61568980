package verdict

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestDocsNameEachCauseInTheOrderInWhichItApplies(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	_, table, _ := strings.Cut(read("docs/ledger.md"), "| Cause |")
	table, _, _ = strings.Cut(table, "\n\n")
	var documented, declared []string
	for _, row := range regexp.MustCompile(`(?m)^\| (.*?) \|`).FindAllStringSubmatch(table, -1) {
		documented = append(documented, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
	}
	runbook := read("runbook.md")
	for _, traits := range causes {
		if traits.cause != Unsettled && !slices.Contains(declared, string(traits.cause)) {
			declared = append(declared, string(traits.cause))
		}
		if !strings.Contains(runbook, "| `"+string(traits.cause)+"` |") {
			t.Errorf("the runbook has no row for %s", traits.cause)
		}
	}
	if !slices.Equal(documented, declared) {
		t.Errorf("docs/ledger.md lists %v, and the code declares %v", documented, declared)
	}
}
