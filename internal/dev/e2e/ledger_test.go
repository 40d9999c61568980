package e2e

import (
	"strings"
	"testing"
)

func TestLedgerFromRedToDeferredToFixed(t *testing.T) {
	c := ledgerCheckout(t, ledgerConfig, "Classic.Requeue message 17 came after 3ms")
	ledgerUnchanged(c, func() {
		c.run("record").want(4, "not run on the current sources", "confrun exec --unit kafka/Classic/delay")
		c.run("audit").want(1, "there is no ledger")
		c.run("exec").want(1)
		c.run("record", "kafka/Classic", "FR-2", "FR-9").want(4, "FR-2: left Unknown: its finding is failed")
		c.tryDefer("kafka/Classic", "FR-2", "FR-9").want(4, "FR-9: it passed")
		c.tryDefer("kafka/Classix", "FR-2").want(2, "kafka/Classic")
		c.tryDefer("kafka/Classic", "FR-3").want(2, "FR-2")
		c.run("defer", "kafka/Classic", "FR-2", "--issue", "#NNNN", "--sign-off", "@m", "--cause", "TODO").
			want(4, `"#NNNN"`, `"@m"`, `--cause "TODO"`, "--attempted is missing", "--blocker is missing")
		c.run("defer", "kafka/Classic", "FR-2", "--force").want(2)
		c.run("record", "--fixed", "").want(4, "placeholder")
	})
	c.tryDefer("KAFKA/classic", "fr-2").want(0, ledgerDeferred, "message 17 came after 3ms")
	c.run("exec", "--strict").want(0)
	c.run("record").want(0, "3 written")
	ledgerUnchanged(c, func() { c.run("record").want(0, "4 already recorded") })
	c.run("status").want(0, "D✗", "Deferred, failed (1)", "0 days old")

	clone := ledgerClone(c)
	clone.run("audit", "--strict", "--complete").want(0, "4 earned")
	if left := clone.git("status", "--porcelain", "--ignored"); left != "" {
		t.Errorf("audit left %s", left)
	}

	ledgerSetFaults(c, "Classic.Requeue message 912 came after 1.5s")
	c.run("exec", "--strict").want(0)
	c.run("audit").want(0, "kafka / Classic FR-2 FR-9: the evidence is stale", "warnings: 2")
	c.run("audit", "--strict").want(1, "stale")
	c.run("record").want(0, "4 with renewed evidence")
	c.run("audit", "--strict").want(0)

	ledgerSetFaults(c, "Classic.Requeue the queue is gone")
	c.run("exec").want(0)
	c.run("exec", "--strict").want(1)
	c.run("audit").want(0, "another error")

	ledgerSetFaults(c, "Classic.Requeue hang")
	c.run("exec", "--retries", "0").want(3)

	ledgerSetFaults(c, "Consumer.Send too early")
	c.run("exec").want(1)
	c.run("record").want(0, "--promote", "--withdraw", "2 left")
	c.run("status").want(0, "Needs attention (2)")
	c.run("record", "kafka", "--configuration", "Classic", "--behaviour", "FR-2", "--fixed", "#4240").want(0)
	c.run("record", "--withdraw").want(0)
	if want := "| kafka / Classic | Fixed (#4240) | Pass |\n| kafka / Consumer | Pass | Unknown |\n"; !strings.HasSuffix(c.read(ledgerFile), want) {
		t.Errorf("got\n%s", c.read(ledgerFile))
	}
	c.run("audit", "--strict").want(0)
	c.run("audit", "--complete", "--format", "json").want(1, `"row":"kafka / Consumer","behaviour":"FR-9"`)
}

func TestLedgerATypedDeferralOverATimeoutFailsAudit(t *testing.T) {
	c := ledgerCheckout(t, ledgerConfig, "Classic.Requeue hang")
	c.run("exec", "--retries", "0").want(3)
	c.run("record").want(0)
	ledgerUnchanged(c, func() {
		c.tryDefer("kafka/Classic", "FR-2").want(4, "no result (timed-out)", "    confrun exec --unit kafka/Classic/delay\n")
	})
	c.write(map[string]string{ledgerFile: strings.Replace(c.read(ledgerFile), "Unknown", ledgerDeferred, 1)})
	c.run("audit").want(1, "kafka / Classic FR-2", "no evidence", "timed-out")
	ledgerClone(c).run("audit").want(1, "kafka / Classic FR-2", "no evidence")
	c.run("exec", "--retries", "0").want(3)
}

func TestLedgerMovedEvidenceFailsAudit(t *testing.T) {
	c := ledgerCheckout(t, ledgerConfig, "Classic.Requeue too early\nClassic.Send too early\nConsumer.Requeue too early")
	c.run("exec").want(1)
	c.tryDefer("kafka/Classic", "FR-2").want(0)
	c.run("audit").want(0)
	text, evidence := c.read(ledgerFile), c.read(ledgerEvidence)
	for _, move := range []*strings.Replacer{
		strings.NewReplacer("Classic", "Consumer", "Consumer", "Classic"),
		strings.NewReplacer("FR-2", "FR-9", "FR-9", "FR-2"),
	} {
		c.write(map[string]string{ledgerFile: move.Replace(text), ledgerEvidence: move.Replace(evidence)})
		c.run("audit").want(1, "moved from another cell")
	}
}

func TestLedgerOneFailureInFourIsDeferredWithItsCounts(t *testing.T) {
	c := ledgerCheckout(t, ledgerConfig, "Classic.Requeue flaky")
	c.run("exec", "--configuration", "Classic", "--repeat", "4", "--retries", "0").want(1, "failed 1 of 4")
	c.run("record", "kafka/Classic", "FR-2").want(4, "flaky", "failed 1 of 4")
	c.run("status").want(0, "Unknown, flaky (1)", "failed 1 of 4")
	c.tryDefer("kafka/Classic", "FR-2").want(0, "failed 1 of 4")
	evidence := ledgerStatus(ledgerClone(c))["kafka / Classic FR-2"].Evidence
	if evidence.Ground != "flaky" || evidence.Failures != 1 || evidence.Results != 4 || !strings.Contains(evidence.Error, "lost the race") {
		t.Errorf("got %+v", evidence)
	}
}

func TestLedgerStatusSaysWhyEachCellIsUnknown(t *testing.T) {
	config := strings.Replace(ledgerConfig, "Consumer: {}", "Consumer: {}, Old: {}, New: {}", 1)
	c := ledgerCheckout(t, config, "")
	c.run("exec", "--configuration", "Old").want(0)
	ledgerSetFaults(c, "Classic.Requeue too early &#x9b;31m ##[error]\nConsumer.Send hang")
	c.run("exec", "--configuration", "Classic", "--configuration", "Consumer", "--retries", "0").want(1)
	cells := ledgerStatus(c)
	for name, why := range map[string]string{
		"Classic FR-2": "failing", "Classic FR-9": "not recorded", "Consumer FR-9": "timed out", "Old FR-2": "stale", "New FR-2": "never run",
	} {
		if got := cells["kafka / "+name].Why; got != why {
			t.Errorf("%s is Unknown as %q, want %q", name, got, why)
		}
	}
	c.run("status").want(0, "too early", "faults changed").without("\x1b", "\u009b", "##[")
	if unit := c.run("status", "--format", "json").without("##[").unit("kafka/Consumer/delay"); unit.Cause != "timed-out" {
		t.Errorf("got %+v", unit)
	}
	c.run("status", "--configuration", "old", "--behaviour", "fr-9").want(0, "kafka / Old").without("Classic", "FR-2")
}

const ledgerStacks = `stacks:
  cloud: {requires: {env: [BROKER_PASSWORD]}, parallel: 2}
  fake:
    process: [sh, -c, "echo up; exec sleep 600"]
    ready: [{probe: log, line: up}]
    emulator: true
transports:
  kafka:
    stack: cloud
    embedded: fake`

func TestLedgerBlockedEmulatedAndReal(t *testing.T) {
	c := ledgerCheckout(t, strings.Replace(ledgerConfig, "transports:\n  kafka:", ledgerStacks, 1), "Classic.Requeue secret")
	classic := []string{"exec", "--unit", "kafka/Classic/delay", "--retries", "0"}
	c.run(classic...).want(3)
	c.tryDefer("kafka/Classic", "FR-2", "FR-9").want(0, "blocked", "BROKER_PASSWORD")
	c.run(classic...).want(0)

	c.env = []string{"BROKER_PASSWORD=correct-horse"}
	c.run(append(classic, "--strict")...).want(1)
	c.run("defer", "kafka/Classic", "FR-2", "--issue", "7", "--sign-off", "@messaging-team",
		"--cause", "correct-horse is refused", "--attempted", "another account", "--blocker", "the contract").want(0).without("correct-horse")
	if files := ledgerBothFiles(c); strings.Contains(files, "correct-horse") || !strings.Contains(files, "cannot log in with ***") {
		t.Errorf("got\n%s", files)
	}

	clone := ledgerClone(c)
	clone.env = nil
	ledgerUnchanged(clone, func() {
		clone.run(classic...).want(3)
		clone.tryDefer("kafka/Classic", "FR-2").want(4, "got past `requires`")
		ledgerSetFaults(clone, "Classic.Requeue hang")
		clone.run(append(classic, "--embedded")...).want(3)
		clone.tryDefer("kafka/Classic", "FR-2").want(4, "confrun exec --unit kafka/Classic/delay --embedded")
		ledgerSetFaults(clone, "")
		clone.run(append(classic, "--embedded")...).want(0)
		clone.run("record", "kafka/Classic", "FR-2").want(4, "never overrides")
	})
	clone.run("record", "kafka/Classic", "FR-9").want(0)
	if cell := ledgerStatus(clone)["kafka / Classic FR-9"]; cell.Text != "Pass" || !cell.Emulator {
		t.Errorf("got %+v", cell)
	}
}

func TestLedgerAFailureUnderLoadMustBeSeenAlone(t *testing.T) {
	c := ledgerCheckout(t, strings.Replace(ledgerConfig, "transports:\n  kafka:", ledgerStacks, 1), "Classic.Requeue too early")
	c.env = []string{"BROKER_PASSWORD=correct-horse"}
	// Neither unit ends before both have started.
	meet := "#!/bin/sh\necho >>../met\nuntil [ $(wc -l <../met) -ge 2 ]; do sleep 0.02; done\n"
	c.write(map[string]string{"suite/run.sh": meet + ledgerSuite})
	c.run("exec", "--retries", "0").want(1)
	const alone = "exec --unit kafka/Classic/delay --behaviour FR-2"
	c.tryDefer("kafka/Classic", "FR-2").want(4, "load", "confrun "+alone)
	c.run(strings.Fields(alone)...).want(1)
	c.tryDefer("kafka/Classic", "FR-2").want(0)
}

func TestLedgerRowsColumnsAndAfterChange(t *testing.T) {
	config := ledgerConfig + `policy: {after-change: [sh, -c, "grep -c Pass conformance-status.md >>generated; test ! -e broken"]}` + "\n"
	c := ledgerCheckout(t, config, "")
	c.run("exec", "--configuration", "Classic").want(0)
	c.run("record").want(0)
	c.run("record").want(0)
	if got := c.read("generated"); got != "1\n" {
		t.Errorf("after-change wrote %q, want one run that saw the new ledger", got)
	}

	c.write(map[string]string{"confrun.yaml": strings.NewReplacer("kafka:", "redpanda:", "FR-9:", "FR-3: {test: Ack}, FR-9:").Replace(config)})
	c.run("audit").want(1, `the column "FR-3" is missing`, `the row "kafka / Classic" is not in the config`)
	c.run("ledger", "rename-row", "kafka / Classix", "redpanda/Classic").want(2, "kafka / Classic")
	c.run("ledger", "rename-row", "kafka / Classic", "redpanda/Standard").want(2, "change the config first")
	c.run("ledger", "rename-row", "kafka / Classic", "redpanda/Classic").want(0)
	c.run("ledger", "rename-row", "kafka / Consumer", "redpanda / Consumer").want(0)
	c.run("ledger", "rename-row", "redpanda / Classic", "redpanda / Consumer").want(4, "still the row of")
	c.write(map[string]string{"broken": ""})
	c.run("ledger", "add", "--undeclared", "Pulsar").want(2, "added the column FR-3", "after-change failed")
	c.run("audit").want(0, "2 earned")
	want := "| redpanda / Classic | Pass | Pass | Unknown |\n| redpanda / Consumer | Unknown | Unknown | Unknown |\n| Pulsar / (not yet declared) | Unknown | Unknown | Unknown |\n"
	if !strings.HasSuffix(c.read(ledgerFile), want) {
		t.Errorf("got\n%s", c.read(ledgerFile))
	}

	c.write(map[string]string{ledgerFile: strings.Replace(c.read(ledgerFile), "Pass", "Unknown", 1)})
	c.run("audit").want(1, "confrun ledger prune")
	c.run("ledger", "prune").want(0)
	c.run("audit").want(0, "1 earned")
	ledgerRemove(c, ledgerFile)
	ledgerUnchanged(c, func() { c.run("ledger", "prune").want(4, "would be lost") })
}

func TestLedgerThatCannotBeReadIsLeftAlone(t *testing.T) {
	c := ledgerCheckout(t, ledgerConfig, "")
	c.run("exec").want(0)
	c.run("ledger", "add").want(0)
	c.write(map[string]string{ledgerEvidence: "{\n<<<<<<< HEAD\n"})
	ledgerUnchanged(c, func() {
		c.run("audit").want(1, ledgerEvidence+":2: the evidence cannot be read")
		c.run("record").want(2, ledgerEvidence+":2: the evidence cannot be read")
	})
}
