package survey

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/scaffold/lists"
)

type files = map[string]string

const ciFile = ".github/workflows/ci.yml"

func open(t *testing.T, tree files) *Repository {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, tree)
	r, err := Open(t.Context(), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// surveyed chooses the suite of some files, given the user's flags.
func surveyed(t *testing.T, tree files, args ...string) *Repository {
	t.Helper()
	r := open(t, tree)
	r.ChooseSuite(args)
	r.Pass(args)
	return r
}

// projectsOf gives a line for each project: its runner, folder, packages and flags.
func projectsOf(r *Repository) string {
	return strings.Join(lists.Mapped(r.Projects, func(p *Project) string {
		return strings.TrimSpace(fmt.Sprintln(p.Runner, p.Dir, p.Packages(p.Places), p.Args, p.Framework, p.Platform))
	}), "; ")
}

// job gives a workflow with one job, which runs each script as a step.
func job(keys string, scripts ...string) string {
	text := "jobs:\n  test: {" + keys + " steps: ["
	for _, script := range scripts {
		text += fmt.Sprintf("{run: %q}, ", script)
	}
	return text + "]}\n"
}

func goFile(constraint string, functions ...string) string {
	return constraint + "\n\npackage x\n\nfunc " + strings.Join(functions, "\n\nfunc ") + "\n"
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantNote(t *testing.T, notes []string, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(notes, "\n"), text) {
		t.Errorf("want %q in %q", text, notes)
	}
}
