package jvm

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

func TestALimitStopsOnlyItsOwnTests(t *testing.T) {
	for note, want := range map[string]string{
		"a.A.hangs":           "a.A.hangs",
		"a.Base.hangs":        "a.A.hangs a.B.hangs",
		"x.Y.sleep\ta.A.rows": "a.A.rows[1]",
		"a.A.setUp":           "",
	} {
		attempt := driverkit.Attempt{Request: driver.Request{Results: t.TempDir()}}
		testenv.WriteFiles(t, attempt.Results, map[string]string{"limits": note + "\n"})
		report := driver.Report{OpenKnown: true, Tests: []driver.Test{
			{Name: "a.A.hangs", Status: driver.Passed}, {Name: "a.B.hangs", Status: driver.Passed},
			{Name: "a.A.rows[0]", Status: driver.Passed}, {Name: "a.A.rows[1]", Status: driver.Failed},
		}}
		addLimits(attempt, &report)
		var stopped []string
		for _, test := range report.Tests {
			if test.Overran && test.Status == driver.Open {
				stopped = append(stopped, test.Name)
			}
		}
		if got := strings.Join(stopped, " "); got != want || report.TimedOut == "" || report.OpenKnown != (want != "") {
			t.Errorf("%q: got %+v, want %q stopped", note, report, want)
		}
	}
}
