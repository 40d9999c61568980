package jvm

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/runners/internal/suite"
	"github.com/confrun/confrun/runners/internal/tool"
)

func TestALimitStopsOnlyItsOwnTests(t *testing.T) {
	for note, want := range map[string]string{
		"a.A.hangs":           "a.A.hangs",
		"a.Base.hangs":        "a.A.hangs a.B.hangs",
		"x.Y.sleep\ta.A.rows": "a.A.rows[1]",
		"a.A.setUp":           "",
	} {
		attempt := tool.Attempt{Request: suite.Request{Results: t.TempDir()}}
		testenv.WriteFiles(t, attempt.Results, map[string]string{"limits": note + "\n"})
		report := suite.Report{OpenKnown: true, Tests: []suite.Test{
			{Name: "a.A.hangs", Status: suite.Passed}, {Name: "a.B.hangs", Status: suite.Passed},
			{Name: "a.A.rows[0]", Status: suite.Passed}, {Name: "a.A.rows[1]", Status: suite.Failed},
		}}
		addLimits(attempt, &report)
		var stopped []string
		for _, test := range report.Tests {
			if test.Overran && test.Status == suite.Open {
				stopped = append(stopped, test.Name)
			}
		}
		if got := strings.Join(stopped, " "); got != want || report.TimedOut == "" || report.OpenKnown != (want != "") {
			t.Errorf("%q: got %+v, want %q stopped", note, report, want)
		}
	}
}
