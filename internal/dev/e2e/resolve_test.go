package e2e

import (
	"strings"
	"testing"
)

// branch makes a commit on a new branch from base, as on a machine of its own.
func (p actionsProject) branch(name string, work func()) {
	p.git("checkout", "-q", "-b", name, "base")
	p.remove(".confrun")
	work()
	actionsCommit(p.checkout)
}

func (p actionsProject) renew(transport, edit string) {
	p.write(map[string]string{transport + "/driver": edit})
	p.run("exec", transport).want(0)
	p.run("record", transport).want(0)
}

// conflict runs a git command that must stop at a conflict.
func (c *checkout) conflict(command string) {
	c.t.Helper()
	c.shell("! git -c user.name=test -c user.email=test@example.com " + command)
}

func TestBranchesThatEachBeginTheLedgerMerge(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, "")
	p.git("branch", "base")
	for _, name := range []string{"nats", "kafka"} {
		p.branch(name, func() { p.renew(name, "new") })
	}
	p.conflict("merge nats")
	p.run("audit").want(1, "confrun ledger resolve")
	p.run("ledger", "resolve").want(0, "Resolved")
	p.run("audit", "--strict", "--complete").want(0, "4 earned")
	p.git("commit", "-qm", "merged") // which git refuses while a file is unmerged
	p.run("ledger", "resolve").want(0, "Nothing to resolve")
}

func TestRenewingARowRewritesOnlyThatRow(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, "")
	p.renew("kafka", "old")
	p.renew("nats", "old")
	actionsCommit(p.checkout)
	p.remove(".confrun")
	p.renew("nats", "old")
	if diff := p.git("diff"); diff != "" {
		t.Errorf("with nothing changed:\n%s", diff)
	}
	p.renew("kafka", "new")
	if diff := p.git("diff", "-U0", ledgerFile, ledgerEvidence); strings.Contains(diff, "nats") || !strings.Contains(diff, "kafka") {
		t.Errorf("after an edit to kafka:\n%s", diff)
	}
}

func TestResolveNamesACellThatTheSidesClaimDifferently(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, "")
	p.run("ledger", "add").want(0)
	actionsCommit(p.checkout)
	p.git("branch", "base")
	p.branch("fails", func() {
		p.fault("nats-delay", actionsFails)
		p.run("exec").want(1)
		p.tryDefer("nats/default", "FR-2").want(0)
		p.run("record", "kafka").want(0)
		p.replace(ledgerFile, "Conformance status", "Theirs")
	})
	p.branch("passes", func() {
		p.fault("nats-delay", "")
		p.renew("nats", "")
		p.replace(ledgerFile, "Conformance status", "Ours")
	})
	p.conflict("merge fails")
	p.run("ledger", "resolve").want(1, `nats / default FR-2: "Pass" on our side, and "Deferred -> #4240`, "the same prose").without("FR-22")
	prose, _, _ := strings.Cut(p.read(ledgerFile), "| Configuration")
	p.replace(ledgerFile, prose, "# Both\n\n")
	p.run("audit", "--strict").want(0, "3 earned", "1 Unknown")
	p.conflict("commit -qm unfinished")
	// Their failure on these sources is not forgotten.
	p.run("record", "nats/default", "FR-2").want(4, "flaky")
}
