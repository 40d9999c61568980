package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// reconfigure replaces texts in the config, given as pairs of old and new.
func (c *checkout) reconfigure(pairs ...string) {
	c.t.Helper()
	before := c.read("confrun.yaml")
	after := strings.NewReplacer(pairs...).Replace(before)
	if after == before {
		c.t.Fatalf("the config has none of %q", pairs)
	}
	c.write(map[string]string{"confrun.yaml": after})
}

func TestRenamingForgetsNoFailure(t *testing.T) {
	const delay = "      FR-2: {test: Delay}\n"
	for name, change := range map[string][]string{
		"class":         {"  delay:", "  later:"},
		"transport":     {"  bus:\n    stack", "  queue:\n    stack"},
		"configuration": {"{Classic: {}", "{Standard: {}"},
		"stack":         {"broker", "server"},
		"behaviour":     {"FR-2:", "REQ-7:"},
		"another class": {delay, "", "{test: Nack}\n", "{test: Nack}\n" + delay},
		"a new sibling": {delay, delay + "      FR-9: {test: Send}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newScripted(t, strings.Replace(scriptedConfig, "    runner:", "    stack: broker\n    runner:", 1)+
				"    configurations: {Classic: {}, Quorum: {}}\nstacks: {broker: {}}\npolicy: {flaky-clears-after: 3}\n")
			c.act("Delay", "pass", `[ "$CONFRUN_CONFIGURATION" = Quorum ] || fail`)
			c.run("exec", "--configuration", "Classic", "--repeat", "2").want(1, "flaky")
			c.tryDefer("bus/Classic", "FR-2").want(0)
			c.act("Delay", "pass")
			c.reconfigure(change...)

			for _, here := range []*checkout{ledgerClone(c), c} { // one knows only the evidence
				here.run("exec")
				here.run("record", "--promote").want(0)
				for line := range strings.Lines(here.read("conformance-status.md")) {
					if strings.Count(line, "Pass") >= strings.Count(here.read("confrun.yaml"), "{test:") && !strings.Contains(line, "Quorum") {
						t.Fatalf("one lucky pass was recorded:\n%s", here.read("conformance-status.md"))
					}
				}
			}
			c.run("exec", "--configuration", "Quorum").want(0).without("flaky")
			c.run("exec", "--repeat", "2").want(0).without("flaky")
		})
	}
}

func TestRenamedUnitEarnsNothingUntilItRuns(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.run("exec", "--class", "delay").want(0)
	c.reconfigure("  delay:", "  later:")
	c.run("record", "bus/default", "FR-2").want(4, "not run")
	c.act("Delay", "exit 124")
	c.run("exec", "--class", "later", "--retries", "0").want(3)
	c.reconfigure("  later:", "  delay:")
	c.tryDefer("bus/default", "FR-2").want(4, "ran as bus/default/later")
	c.run("record", "bus/default", "FR-2").want(4)
}

func TestFailureUnderAnOldNameIsGroundsThatAnAuditAccepts(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "fail", "pass")
	c.run("exec").want(1)
	c.reconfigure("  bus:", "  queue:")
	c.run("exec").want(1, "flaky: failed 1 of 2")
	c.tryDefer("queue/default", "FR-2").want(0, "grounds: flaky")
	ledgerClone(c).run("audit", "--strict").want(0)
}

func TestConfigurationsThatDifferOnlyByNameKeepTheirOwnHistory(t *testing.T) {
	for _, after := range []string{"{Quorum: {}}", "{Quorum: {}, Classic: {}}"} {
		t.Run(after, func(t *testing.T) {
			c := newScripted(t, scriptedConfig+"    configurations: {Classic: {}, Quorum: {}}\n")
			c.act("Delay", `[ "$CONFRUN_CONFIGURATION" = Quorum ] || fail`)
			c.run("exec", "--class", "delay").want(1)
			c.reconfigure("{Classic: {}, Quorum: {}}", after)
			c.run("exec", "--configuration", "Quorum").want(0)
		})
	}
}

func TestTypedDeferralExcusesNothingBesideAnEvidenceFile(t *testing.T) {
	const typed = "Deferred -> #412 (sign-off: @messaging-team)"
	c := newScripted(t, onStack("{requires: {env: [BUS]}}"))
	c.env = []string{"BUS=here"}
	c.act("Delay", "fail")
	c.run("ledger", "add").want(0)
	blank := c.read("conformance-status.md")
	c.write(map[string]string{"conformance-status.md": strings.ReplaceAll(blank, "Unknown", typed)})
	c.run("exec", "--class", "delay").want(0, "as expected")

	c.write(map[string]string{"conformance-status.md": blank})
	c.run("exec").want(1)
	c.run("record").want(0)
	c.write(map[string]string{"conformance-status.md": strings.ReplaceAll(c.read("conformance-status.md"), "Unknown", typed)})
	c.run("exec").want(1, "excuses nothing, since it has no evidence")
	c.run("merge", t.TempDir()).want(1, "excuses nothing")

	c.tryDefer("bus/default", "FR-2").want(0)
	c.run("exec").want(0)
	c.write(map[string]string{"conformance-status.md": strings.ReplaceAll(c.read("conformance-status.md"), "#4240", "#1")})
	c.run("exec").want(1, "edited by hand")
	c.env = nil
	c.run("exec", "--class", "delay").want(3, "blocked", "excuses nothing")
}

func TestNoResultDoesNotSilenceAContradictedClaim(t *testing.T) {
	c := newScripted(t, onStack("{requires: {env: [BUS]}}"))
	c.env = []string{"BUS=here"}
	c.act("Delay", "pass", "fail", "exit 124")
	c.run("exec").want(0)
	c.run("record").want(0)
	c.run("exec").want(1)
	for _, env := range [][]string{c.env, nil} {
		c.env = env
		c.run("exec", "--retries", "0").want(3)
		c.run("audit", "--strict").want(1, "FR-2: it reads Pass, and failed 1 of 2")
		c.run("status").want(0, "Needs attention (1)", "failed 1 of 2")
	}
}

func TestNoResultShowsTheOutputThatExplainsIt(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.env = []string{"DEPLOY_TOKEN=tok-8812-zz"}
	for cause, ending := range map[string]string{"inconsistent": "code=1", "timed-out": "exit 124", "crashed": "kill -SEGV $$"} {
		c.act("Delay", `seq 5000; echo "a consumer of $DEPLOY_TOKEN was left running"; `+ending)
		r := c.run("exec", "--class", "delay", "--retries", "0").want(3, cause, "a consumer of *** was left running")
		if len(r.stdout) > 4<<10 {
			t.Fatalf("the summary is not bounded: %v", r)
		}
	}
}

func TestFileThatChangesDuringAnAttemptEarnsNothing(t *testing.T) {
	for name, act := range map[string]string{
		"override.conf":        "touch override.conf",
		"broker/settings.txt":  "echo new > ../broker/settings.txt",
		"broker/override.conf": "touch ../broker/override.conf",
	} {
		t.Run(name, func(t *testing.T) {
			c := newScripted(t, onStack("{dir: broker, process: [sleep, '600']}"))
			c.reconfigure("    runner:", "    dir: tests\n    runner:")
			settings := map[string]string{"broker/settings.txt": "old"}
			c.write(settings)
			c.write(map[string]string{"tests/acts/Delay": act + "\n", "tests/suite.txt": ""})
			c.run("exec", "--class", "delay").want(3, "edited", name)
			c.write(settings)
			os.Remove(filepath.Join(c.dir, "tests", "override.conf"))
			os.Remove(filepath.Join(c.dir, "broker", "override.conf"))
			c.run("record", "bus/default", "FR-2").want(4, name+" was written")
		})
	}
}

func TestFilesInAProcessStacksDirAreSourcesEvenWhenItIsKept(t *testing.T) {
	c := newScripted(t, onStack(`{dir: broker, process: [sh, -c, "cp version {{scratch}}; echo up; exec sleep 600"], ready: [{probe: log, line: up}], env: {BROKER: "{{scratch}}"}}`))
	c.reconfigure("    runner:", "    dir: tests\n    runner:")
	defer c.run("down")
	c.write(map[string]string{"broker/version": "old", "tests/acts/Delay": `grep -q old "$BROKER/version" || fail` + "\n", "tests/suite.txt": ""})
	c.run("exec", "--class", "delay", "--keep").want(0)
	c.write(map[string]string{"broker/version": "new"})
	c.run("exec", "--class", "delay", "--keep", "--resume").want(1)
}

func TestPatchToAStacksOwnFilesCounts(t *testing.T) {
	c := newProvable(t, onStack(`{process: [./broker.sh, "{{scratch}}"], ready: [{probe: log, line: up}], env: {BROKER: "{{scratch}}"}}`))
	c.write(map[string]string{
		"broker.sh":    "#!/bin/sh\ntouch $1/redelivers\necho up\nexec sleep 600\n",
		"broker.patch": "--- a/broker.sh\n+++ b/broker.sh\n@@ -1,3 +1,2 @@\n #!/bin/sh\n-touch $1/redelivers\n echo up\n",
	})
	c.act("Requeue", `[ -f "$BROKER/redelivers" ] || fail`)
	c.run("prove", "bus/default", "FR-22", "--patch", "broker.patch", "--patch", "harmless.patch").want(1, "1 of 2 mutants killed")
}
