//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestAGoDeferralIsComparedWithAllThatItsTestSaid(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{"confrun.yaml": `version: 1
classes: {delay: {behaviours: {FR-2: {test: TestPolls}}}}
transports: {bus: {runner: go, dir: ` + goTrapsSuite + `, name: "{{test}}"}}
`})
	c.copyIn(goTrapsSuite)
	c.env = []string{"POLLS=3", "ERROR=it never arrived"}
	c.run("exec").want(1)
	c.tryDefer("bus/default", "FR-2").want(0)
	for _, here := range []*checkout{c, ledgerClone(c)} {
		here.env = []string{"POLLS=500", "ERROR=it never arrived"}
		here.run("exec", "--strict").want(0, "as expected")
		here.env = []string{"POLLS=3", "ERROR=it arrived twice"}
		here.run("exec", "--strict").want(1, "a different error")
	}
	if evidence := c.read(ledgerEvidence); strings.Contains(evidence, c.dir) {
		t.Errorf("the evidence holds a path of this machine:\n%s", evidence)
	}
}
