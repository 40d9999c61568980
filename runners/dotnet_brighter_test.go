package runners_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// brighterName is a test of Brighter's. The rest is empty unless it is a canonical one.
type brighterName struct{ name, row, variant, behaviour, class string }

// brighterSample follows Brighter's way of naming tests.
const brighterSample = "name\tsource\tkind\n" +
	"Paramore.Brighter.AWS.Tests.MessagingGateway.SnsFifo.Reactor.WhenRejectingMessageShouldIncludeMetadata.Method\t\tcanonical;AWS / SnsFifo;Reactor;FR-8;reject\n" +
	"Paramore.Brighter.AWS.Tests.MessagingGateway.SqsStandard.Proactor.WhenSendingADelayedMessageShouldDeliverAfterDelayAsync.Method\t\tcanonical;AWS / SqsStandard;Proactor;FR-9;delay\n" +
	"Paramore.Brighter.AWS.Tests.MessagingGateway.SnsFifo.Reactor.HandWritten.WhenRejectingMessageShouldIncludeMetadata\t\thandwritten\n" +
	"Paramore.Brighter.AWS.Tests.MessagingGateway.SnsFifo.Reactor.WhenRejectingMessageShouldIncludeMetadataToo.Method\t\thandwritten\n"

// withBrighterNames runs a check on the sample, and on Brighter's real names.
func withBrighterNames(t *testing.T, check func(*testing.T, []brighterName)) {
	t.Run("sample", func(t *testing.T) { check(t, brighterNames(brighterSample)) })
	t.Run("public", func(t *testing.T) { check(t, brighterNames(testenv.PublicData(t, "brighter", "test-names.tsv"))) })
}

func brighterNames(table string) []brighterName {
	var names []brighterName
	for _, line := range strings.Split(strings.TrimSpace(table), "\n")[1:] {
		cells := strings.Split(line, "\t")
		name := brighterName{name: cells[0]}
		if kind := strings.Split(cells[2], ";"); kind[0] == "canonical" {
			name = brighterName{cells[0], kind[1], kind[2], kind[3], strings.Replace(kind[4], "unassigned", "requeue-budget", 1)}
		}
		names = append(names, name)
	}
	return names
}

func brighterPlan(t *testing.T) *plan.Plan {
	t.Helper()
	config, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", "brighter", "confrun.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return loadProject(t, t.TempDir(), map[string]string{"confrun.yaml": string(config)}).Plan
}

func TestBrighterExampleCoversItsLedger(t *testing.T) {
	p := brighterPlan(t)
	cells := 0
	for _, unit := range p.Units {
		cells += len(unit.Behaviours)
		if err := runners.Check(unit.Transport); err != nil {
			t.Fatal(err)
		}
	}
	if len(p.Transports) != 12 || cells != 27*12 {
		t.Errorf("%d transports, %d cells", len(p.Transports), cells)
	}
}

func TestBrighterNamesLandInTheirOwnCells(t *testing.T) {
	withBrighterNames(t, checkBrighterCells)
}

func checkBrighterCells(t *testing.T, names []brighterName) {
	units := brighterPlan(t).Units
	for _, test := range names {
		var got, want []brighterName
		for _, unit := range units {
			for _, e := range unit.Expected {
				if e.Pattern.Match(test.name) {
					got = append(got, brighterName{test.name, unit.Configuration.Row, e.Variant, e.Behaviour, unit.Class.Name})
				}
			}
		}
		if test.row != "" {
			want = append(want, test)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, test)
		}
	}
}

// dotnetBrighterFilters has VSTest's own code apply every unit's filter to every name, all in one
// process. These are the filters as the grammar alone allows, with no listing to correct them.
func dotnetBrighterFilters(t *testing.T, root string) {
	withBrighterNames(t, func(t *testing.T, names []brighterName) { checkBrighterFilters(t, root, names) })
}

func checkBrighterFilters(t *testing.T, root string, names []brighterName) {
	units := brighterPlan(t).Units
	var listed, filters, want strings.Builder
	for _, test := range names {
		fmt.Fprintln(&listed, test.name)
	}
	for i, unit := range units {
		fmt.Fprintln(&filters, runners.Filter(unit)[1])
		for _, test := range names {
			if test.row == unit.Configuration.Row && test.class == unit.Class.Name {
				fmt.Fprintln(&want, i, test.name)
			}
		}
	}
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"names": listed.String(), "filters": filters.String()})
	assembly := filepath.Join(root, "suite", "bin", "Release", "net10.0", "Fixture.TestAdapter.dll")
	got, err := exec.CommandContext(t.Context(), "dotnet", assembly, filepath.Join(dir, "filters"), filepath.Join(dir, "names")).CombinedOutput()
	if err != nil || want.Len() == 0 || string(got) != want.String() {
		t.Errorf("%v: selected %d names, want %d:\n%.2000s", err, strings.Count(string(got), "\n"), strings.Count(want.String(), "\n"), got)
	}
}
