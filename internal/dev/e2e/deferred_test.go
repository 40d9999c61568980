package e2e

import (
	"strings"
	"testing"
)

func TestDeferralHidesNoSecondFailure(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.env = []string{"DEPLOY_TOKEN=tok-8812-zz"}
	two := func(first, second string) string {
		return `fail "` + first + `"; cases="<testcase name='Delay/two'>$body</testcase>"; name=Delay/one; fail "` + second + `"`
	}
	c.act("Delay", two("came after 3ms", "came after 12ms"))
	c.run("exec", "--class", "delay").want(1)
	c.tryDefer("bus/default", "FR-2").want(0)

	c.act("Delay", two("came after 4ms", "lost with $DEPLOY_TOKEN"))
	c.run("exec", "--class", "delay", "--strict").want(1, "a different error", "lost with ***")
	c.run("status").want(0, "lost with ***")
	c.tryDefer("bus/default", "FR-2").want(0)
	if evidence := c.read(ledgerEvidence); strings.Contains(evidence, "tok-8812-zz") {
		t.Fatalf("the secret was written down:\n%s", evidence)
	}
	c.act("Delay", two("lost with $DEPLOY_TOKEN", "came after 5ms"))
	c.run("exec", "--class", "delay", "--strict").want(0, "as expected")
}

func TestDeferralIsComparedWithEveryRound(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "fail", "fail duplicated", "fail")
	c.run("exec", "--class", "delay").want(1)
	c.tryDefer("bus/default", "FR-2").want(0)
	c.run("exec", "--class", "delay", "--repeat", "2", "--strict").want(1, "duplicated", "--attempt")
	c.tryDefer("bus/default", "FR-2").want(0)
	c.act("Delay", "fail", "fail duplicated")
	c.run("exec", "--class", "delay", "--repeat", "2", "--strict").want(0)

	c.act("Delay", "fail one", "fail two", "fail three", "fail four", "fail five")
	c.run("exec", "--class", "delay", "--repeat", "5").want(0)
	c.tryDefer("bus/default", "FR-2").want(0)
	c.run("audit", "--strict").want(0)
}

func TestPassOfADeferralMeansTheSameInAFreshClone(t *testing.T) {
	for ground, test := range map[string]struct {
		acts []string
		code int
		says string
	}{
		"failed": {[]string{"fail"}, 1, "--behaviour FR-2 --repeat 5"},
		"flaky":  {[]string{"pass", "fail"}, 0, "flaky"},
	} {
		t.Run(ground, func(t *testing.T) {
			c := newScripted(t, scriptedConfig)
			c.act("Delay", test.acts...)
			c.run("exec", "--class", "delay", "--repeat", "2").want(1)
			c.tryDefer("bus/default", "FR-2").want(0)
			for _, here := range []*checkout{c, ledgerClone(c)} {
				here.act("Delay", "pass")
				here.run("exec", "--class", "delay", "--strict").want(test.code, test.says).without("confrun record")
				here.run("audit", "--strict").want(test.code).without("confrun record")
				here.tryDefer("bus/default", "FR-2").want(0, "grounds: flaky")
			}
		})
	}
}

func TestFailureThatWasClearedIsNoGroundsInAFreshClone(t *testing.T) {
	c := newScripted(t, "policy: {flaky-clears-after: 3}\n"+scriptedConfig)
	c.act("Requeue", "fail", "pass")
	c.act("Nack", "fail")
	c.run("exec", "--class", "requeue").want(1)
	c.tryDefer("bus/default", "FR-16").want(0)
	c.run("exec", "--class", "requeue", "--repeat", "3").want(0)
	c.run("record").want(0, "1 written")
	clone := ledgerClone(c)
	clone.act("Nack", "fail")
	clone.run("exec", "--class", "requeue").want(0)
	clone.tryDefer("bus/default", "FR-22").want(4, "it passed")
}
