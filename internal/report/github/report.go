package github

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/confrun/confrun/internal/ledger/gate"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/safe"
	"github.com/confrun/confrun/plan"
)

func underActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// Report prints annotations and adds to the step's summary. Outside Actions it does nothing.
func Report(out io.Writer, p *plan.Plan, place report.Place, units []gate.Unit, finish string) error {
	if !underActions() {
		return nil
	}
	annotate(out, p, units)
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		_, err = file.WriteString(summary(place, units, finish, summaryLimit-int(info.Size())))
	}
	return errors.Join(err, file.Close())
}

// SuspendCommands keeps the runner from obeying what is printed until resume is called.
func SuspendCommands(out io.Writer) (resume func()) {
	if !underActions() {
		return func() {}
	}
	token := rand.Text()
	fmt.Fprintf(out, "::stop-commands::%s\n", token)
	return func() { fmt.Fprintf(out, "\n::%s::\n", token) }
}

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotate gives failures the few annotations that a step shows, and non-results what is left.
func annotate(out io.Writer, p *plan.Plan, units []gate.Unit) {
	const shown = 10
	printed := 0
	for _, signal := range []gate.Signal{gate.Red, gate.NoResult} {
		for _, unit := range units {
			for _, remark := range report.Remarks(unit) {
				if remark.Signal != signal || printed == shown {
					continue
				}
				printed++
				properties := "title=" + escapeProperty.Replace(unit.ID+" "+remark.Subject())
				if failure := remark.Failure; failure != nil && failure.File != "" {
					properties = fmt.Sprintf("file=%s,line=%d,%s", escapeProperty.Replace(inWorkspace(p, failure.File)), failure.Line, properties)
				}
				message := strings.TrimSpace(remark.Headline() + "\n" + remark.Detail)
				fmt.Fprintln(out, safe.Inert("::error "+properties+"::"+escapeData.Replace(message)))
			}
		}
	}
}

// inWorkspace gives a file's path as annotations need it: from the top of the repository.
func inWorkspace(p *plan.Plan, file string) string {
	if relative, inside := files.Within(os.Getenv("GITHUB_WORKSPACE"), p.Path(file)); inside {
		return relative
	}
	return file
}
