package html

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testproject"
)

func TestThePageHasEachRowWithItsErrorAndDeferral(t *testing.T) {
	p := testproject.Showcase(t)
	page, err := Render(p, p.Plan.Units)
	if err != nil {
		t.Fatal(err)
	}
	wanted := []string{"it never arrived", "the broker has no nack", "the budget ran out"}
	for _, unit := range p.Plan.Units {
		wanted = append(wanted, unit.Configuration.Row)
	}
	for _, text := range wanted {
		if !strings.Contains(string(page), text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}
