package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// releasedCheckout is a project whose records, ledger and evidence were written by the build of a commit. In its
// archive, a line "-- name --" starts each file.
func releasedCheckout(t *testing.T, commit string) *checkout {
	t.Parallel()
	released := (&checkout{t: t, dir: "testdata"}).read("released-" + commit + ".txt")
	header := regexp.MustCompile(`(?m)^-- (.*) --\n`)
	contents, files := header.Split(released, -1)[1:], map[string]string{}
	for i, name := range header.FindAllStringSubmatch(released, -1) {
		files[name[1]] = contents[i]
	}
	return newCheckout(t, files)
}

func TestReleasedEvidenceKeepsEveryClaimAndIsRenewedWithNoNewSignOff(t *testing.T) {
	c := releasedCheckout(t, "e542971")
	claims := c.read(ledgerFile)
	c.run("audit", "--complete").want(0, "9 earned", "stale")
	c.run("status", "--format", "json").want(0, "the nacked message never came back")
	c.run("logs", "bus/default/requeue", "--list").want(0, "failed")
	c.run("exec", "--strict").want(0, "2 passed, 4 deferred")
	c.run("record").want(0)
	c.run("audit", "--strict", "--complete").want(0, "9 earned")
	if c.read(ledgerFile) != claims {
		t.Fatalf("the claims changed:\n%s", c.read(ledgerFile))
	}
}

func TestReleasedDeferralsStandForTheSameErrors(t *testing.T) {
	c := releasedCheckout(t, "e542971")
	if err := os.RemoveAll(filepath.Join(c.dir, ".confrun")); err != nil {
		t.Fatal(err)
	}
	c.run("exec", "--strict").want(0, "2 passed, 4 deferred")
	c.shell(`sed -i.old 's/never came back/came back twice/' bus/bus_test.go && rm bus/*.old`)
	c.run("exec", "--strict", "bus").want(1, "a different error")
}

func TestReleasedExemptionsFlakesAndWithdrawalsAreKept(t *testing.T) {
	c := releasedCheckout(t, "1f433f4")
	c.shell("chmod -x suite.sh") // as it was when they were written, so they are still fresh
	c.run("audit", "--strict").want(0, "3 earned")
	c.run("exec", "--class", "reject").want(1, "flaky: failed 1 of 3")
	c.remove(".confrun")
	c.run("exec").want(0, "FR-16 N/A", "flaky by its evidence")
	c.run("record", "bus/default", "FR-4").want(4, "flaky")
	c.env = []string{"FAILS=Delay"}
	c.run("exec", "--strict").want(0, "as expected").without("hunter2")
}
