package prove

import (
	"errors"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

func TestAStackThatCannotBeReplacedIsTriedWithoutAPatchAtBothEnds(t *testing.T) {
	running := strings.Replace(testproject.Config, "{runner", "{stack: s, runner", 1) + "stacks: {s: {requires: {env: [ADDRESS]}}}\n"
	for config, want := range map[string]string{testproject.Config: "no patch,a.patch", running: "no patch,a.patch,no patch"} {
		p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: config, "a.patch": "x"})
		cases, err := Cases(p.Plan, p.Plan.Units[1:], []string{p.Plan.Path("a.patch")})
		var names []string
		for _, job := range Jobs(p, cases) {
			names = append(names, job.Mutant.Name)
		}
		if got := strings.Join(names, ","); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestASurvivorWinsOverNoProof(t *testing.T) {
	killed, survived := Case{Trial: verdict.Trial{Fate: verdict.Killed}}, Case{Trial: verdict.Trial{Fate: verdict.Survived}}
	for want, cases := range map[exit.Code][]Case{
		exit.OK: {killed}, exit.NoResult: {killed, {}}, exit.Failure: {{}, survived}, exit.Usage: {{Trial: verdict.Trial{Detail: schedule.PatchRejected}}},
	} {
		got := new(exit.Error)
		if errors.As(Conclude(cases), &got); got.Code != want {
			t.Errorf("got exit %d, want %d", got.Code, want)
		}
	}
}
