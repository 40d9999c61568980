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

func TestBranchesThatRecordDifferentTransportsMerge(t *testing.T) {
	t.Parallel()
	for _, start := range []string{"no ledger", "unknown", "recorded", "recorded, with CRLF"} {
		for _, command := range []string{"merge nats", "rebase nats"} {
			t.Run(start+"/"+command, func(t *testing.T) {
				t.Parallel()
				p := newTwoDrivers(t, "")
				if start != "no ledger" {
					p.run("ledger", "add").want(0)
					p.write(map[string]string{ledgerFile: p.read(ledgerFile) + "\nThe end.\n"})
				}
				if strings.HasPrefix(start, "recorded") {
					p.renew("kafka", "old")
					p.renew("nats", "old")
				}
				if strings.HasSuffix(start, "CRLF") {
					for _, name := range []string{ledgerFile, ledgerEvidence} {
						p.write(map[string]string{name: strings.ReplaceAll(p.read(name), "\n", "\r\n")})
					}
				}
				p.shell("git add -A")
				p.git("commit", "-qm", "base", "--allow-empty")
				p.git("branch", "base")
				for name, prose := range map[string][2]string{"nats": {"# Conformance status", "# What works"}, "kafka": {"The end.", "The very end."}} {
					p.branch(name, func() {
						if p.renew(name, "new"); start != "no ledger" {
							p.replace(ledgerFile, prose[0], prose[1])
						}
					})
				}
				p.git("checkout", "-q", "kafka")
				p.conflict(command)
				p.run("audit").want(1, "confrun ledger resolve")
				p.run("ledger", "resolve").want(0, "Resolved")
				p.run("audit", "--strict", "--complete").want(0, "4 earned")
				if text := p.read(ledgerFile); start != "no ledger" && (!strings.Contains(text, "# What works") || !strings.Contains(text, "The very end.")) {
					t.Errorf("prose was lost:\n%s", text)
				}
				p.git("commit", "-qm", "merged") // which git refuses while a file is unmerged
				p.run("ledger", "resolve").want(0, "Nothing to resolve")
			})
		}
	}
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

// twoRecordedBranches leaves the branch kafka checked out, beside the branch nats.
func twoRecordedBranches(t *testing.T, attributes string) actionsProject {
	t.Helper()
	p := newTwoDrivers(t, "")
	p.write(map[string]string{".gitattributes": attributes + "\n"})
	p.run("ledger", "add").want(0)
	p.startBranching()
	for _, name := range []string{"nats", "kafka"} {
		p.branch(name, func() { p.renew(name, "new") })
	}
	return p
}

func TestResolveGoesByWhatGitHoldsUnmerged(t *testing.T) {
	t.Parallel()
	for _, attributes := range []string{"*.evidence.json -merge", "*.md -merge", "conformance-* binary", "* conflict-marker-size=32", "* conflict-marker-size=3"} {
		t.Run(attributes, func(t *testing.T) {
			t.Parallel()
			p := twoRecordedBranches(t, attributes)
			p.conflict("merge nats")
			if strings.HasSuffix(attributes, "=32") {
				p.run("audit").want(1, "confrun ledger resolve")
			}
			p.run("ledger", "resolve").want(0, "Resolved")
			p.run("audit", "--strict", "--complete").want(0, "4 earned")
			p.git("commit", "-qm", "merged")
		})
	}
}

func TestResolveKeepsWhatAPersonHasMerged(t *testing.T) {
	t.Parallel()
	p := twoRecordedBranches(t, "")
	p.conflict("merge nats")
	p.run("ledger", "resolve").want(0)
	text, evidence := p.read(ledgerFile)+"\nBy hand.\n", p.read(ledgerEvidence)
	p.git("checkout", "--merge", ledgerFile)
	p.write(map[string]string{ledgerFile: text})
	p.run("ledger", "resolve").want(0, "Nothing to resolve", "`git add` keeps the edits")
	if p.read(ledgerFile) != text || p.read(ledgerEvidence) != evidence {
		t.Errorf("the edit was lost:\n%s", p.read(ledgerFile))
	}
}

func TestResolveSaysWhenGitLacksASide(t *testing.T) {
	t.Parallel()
	p := twoRecordedBranches(t, "")
	p.conflict("merge nats")
	p.git("add", ledgerFile)
	p.run("ledger", "resolve").want(2, "git checkout --merge")
	p.git("reset", "-q", "--hard")
	p.branch("deletes", func() { p.remove(ledgerFile) })
	p.conflict("merge nats")
	p.run("ledger", "resolve").want(2, "one side deleted "+ledgerFile)
}

func TestBranchesThatHaveMergedEachOtherMerge(t *testing.T) {
	t.Parallel()
	p := twoRecordedBranches(t, "")
	for _, name := range []string{"kafka", "nats"} {
		p.git("checkout", "-q", name)
		p.replace(ledgerFile, "Conformance status", "Status of "+name)
		actionsCommit(p.checkout)
		p.git("tag", "old-"+name)
	}
	for name, other := range map[string]string{"kafka": "nats", "nats": "kafka"} {
		p.git("checkout", "-q", name)
		p.conflict("merge old-" + other)
		p.run("ledger", "resolve").want(1, "the same prose")
		prose, _, _ := strings.Cut(p.read(ledgerFile), "| Configuration")
		p.replace(ledgerFile, prose, "# Both\n\n")
		actionsCommit(p.checkout)
	}
	// Without the true ancestor, a claim that one side has dropped by hand would come back.
	p.git("checkout", "-q", "nats")
	p.withdrawNats()
	p.replace(ledgerFile, "kafka / default | Pass", "kafka / default | Unknown")
	p.run("ledger", "prune").want(0)
	actionsCommit(p.checkout)
	p.git("checkout", "-q", "kafka")
	p.write(map[string]string{"kafka/driver": "newer"})
	p.run("exec", "kafka", "--class", "delay").want(0)
	p.run("record", "kafka/default", "FR-2").want(0)
	p.replace(ledgerFile, "| kafka / default |", "| *kafka / default* |")
	actionsCommit(p.checkout)

	p.conflict("merge --squash nats")
	p.run("ledger", "resolve").want(2, "without --squash")
	p.git("reset", "-q", "--hard")
	p.conflict("merge nats")
	p.run("ledger", "resolve").want(0, "Resolved")
	p.wantIn(ledgerFile, "# Both\n\n|", "| *kafka / default* | Unknown | Pass |", "| nats / default | Pass | Unknown |")
	p.wantIn(ledgerEvidence, "the message came back early")
	p.run("audit", "--strict").want(0, "2 earned", "2 Unknown")
}

func TestResolveQuotesEachSideOfAClash(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, "")
	p.renew("kafka", "")
	p.startBranching()
	p.branch("nats", func() { p.renew("nats", "") })
	p.branch("notes", func() {
		p.replace(ledgerFile, "nats / default | Unknown", "nats / default | Unknown (needs the plugin)")
	})
	p.conflict("merge nats")
	p.run("ledger", "resolve").want(1, `FR-22: "Unknown (needs the plugin)" on our side, and "Pass" on theirs`)
}
