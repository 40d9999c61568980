package infer

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/scaffold/lists"
)

func TestBrightersNamesGiveItsMatrix(t *testing.T) {
	table := testenv.PublicData(t, "brighter", "test-names.tsv")
	var suite Suite
	var canonical []int
	for i, line := range slices.Collect(strings.Lines(table))[1:] {
		name, kind, _ := strings.Cut(line, "\t")
		project, _, _ := strings.Cut(name, ".Tests.")
		if suite.Tests = append(suite.Tests, Test{Name: name, Group: project}); strings.Contains(kind, "canonical;") && !strings.Contains(name, "RMQ.Sync") && !strings.Contains(name, "Azure") {
			canonical = append(canonical, i)
		}
	}
	matrix, _ := Infer(suite)
	rows := lists.Mapped(matrix.Transports, func(t Transport) string {
		return strings.Join(slices.Concat([]string{t.Label}, lists.Mapped(t.Configurations, func(c Configuration) string { return c.Name }), t.Variants), " ")
	})
	if diff := cmp.Diff([]string{
		"kafka Classic Consumer PartitionKey Reactor Proactor", "rmq Classic Quorum NativeClassic NativeQuorum Reactor Proactor",
		"redis Reactor Proactor", "gcp Pull PullOrdering Stream StreamOrdering Reactor Proactor",
	}, rows); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	taken := matrix.Tests()
	if left := lists.Kept(canonical, func(test int) bool { return !slices.Contains(taken, test) }); len(left) > 0 || len(canonical) == 0 {
		t.Errorf("of %d canonical tests, no behaviour takes %v", len(canonical), left)
	}
}
