package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func newProvable(t *testing.T, config string) *checkout {
	t.Helper()
	c := newScripted(t, config)
	c.env = []string{"ACTS=" + filepath.Join(c.dir, "acts")}
	c.write(map[string]string{"gateway.txt": "sound\n"})
	for _, state := range []string{"broken", "harmless", "stuck", "mixed"} {
		c.write(map[string]string{state + ".patch": "--- a/gateway.txt\n+++ b/gateway.txt\n@@ -1 +1 @@\n-sound\n+" + state + "\n"})
	}
	c.act("Requeue", `case $(cat gateway.txt) in broken|mixed) fail 'not redelivered' ;; stuck) exit 124 ;; esac`)
	c.act("Nack", `case $(cat gateway.txt) in broken) fail 'lost' ;; mixed) exit 124 ;; esac`)
	return c
}

func TestProveTellsTheFatesApart(t *testing.T) {
	c := newProvable(t, scriptedConfig)
	try := func(patch string) result { return c.run("prove", "bus/default", "FR-22", "--patch", patch) }
	try("broken.patch").want(0, "killed", "by Requeue", "also broke FR-16")
	try("mixed.patch").want(0, "killed")
	try("harmless.patch").want(1, "survived")
	try("stuck.patch").want(3, "timed-out")
	try("absent.patch").want(2, "no patch file")
	try("suite.sh").want(2, "does not apply")
	if c.read("gateway.txt") != "sound\n" {
		t.Fatal("the tree was patched")
	}
	c.tryDefer("bus/default", "FR-22").want(4)

	c.act("Nack", "exit 124")
	try("broken.patch").want(0, "killed")

	c.act("Nack", "pass")
	c.act("Requeue", "fail")
	try("broken.patch").want(1, "fails without the patch")
}

func TestProveRunsTheConfigsMutantsAndStatusShowsIt(t *testing.T) {
	c := newProvable(t, strings.Replace(scriptedConfig, "{test: Requeue}", "{test: Requeue, mutants: [broken.patch]}", 1))
	c.run("exec").want(0)
	c.run("status", "--format", "json").want(0).without(`"proved"`)
	c.run("prove").want(0, "1 of 1 mutant killed")
	c.run("status", "--format", "json").want(0, `"proved"`).without("flaky")
	c.run("prove", "--class", "delay").want(2, "no selected behaviour has a mutant")
}

func TestFlakyBehaviourCannotBeProved(t *testing.T) {
	c := newProvable(t, scriptedConfig)
	c.act("Requeue", "fail", "pass", "fail")
	c.run("exec", "--class", "requeue").want(1)
	c.run("prove", "bus/default", "FR-22", "--patch", "harmless.patch").want(1, "shows nothing")
}

func TestTrialsWithNoStackDoNotOverlap(t *testing.T) {
	c := newProvable(t, strings.Replace(scriptedConfig, "{test: Requeue}", "{test: Requeue, mutants: [broken.patch, mixed.patch]}", 1))
	c.act("Requeue", `if mkdir "$ACTS/busy"; then sleep 0.5; rmdir "$ACTS/busy"; else touch "$ACTS/overlap"; fi; grep -q sound gateway.txt || fail lost`)
	c.run("prove").want(0, "2 of 2 mutants killed")
	if _, err := os.Stat(filepath.Join(c.dir, "acts", "overlap")); err == nil {
		t.Fatal("two trials ran at once")
	}
}

func TestWhatATrialLeftKillsNoOtherMutant(t *testing.T) {
	for stack, says := range map[string]string{
		`{process: [sh, -c, "rm -f acts/message; echo up; exec sleep 600"], ready: [{probe: log, line: up}, {probe: command, command: ["true"]}]}`: "1 of 2 mutants killed",
		"{}": "fails without the patch",
	} {
		t.Run(says, func(t *testing.T) {
			c := newProvable(t, onStack(stack))
			c.act("Requeue", `grep -q broken gateway.txt && touch "$ACTS/message"; if [ -f "$ACTS/message" ]; then fail stray; fi`)
			c.run("prove", "bus/default", "FR-22", "--patch", "broken.patch", "--patch", "harmless.patch").want(1, says)
		})
	}
}

func TestGitsPatchThatOnlyAddsAFileStartsAtTheTop(t *testing.T) {
	c := newProvable(t, scriptedConfig)
	c.write(map[string]string{"conf/confrun.yaml": scriptedConfig, "conf/suite.sh": scriptedSuite, "conf/mutant": "x\n"})
	c.git("add", "conf/mutant")
	c.write(map[string]string{"new.patch": c.git("diff", "--cached")})
	c.git("rm", "-qf", "conf/mutant")
	c.act("Requeue", "if [ -f mutant ]; then fail; fi")
	c.run("prove", "--config", "conf/confrun.yaml", "bus/default", "FR-22", "--patch", "new.patch").want(0, "killed")
}

func TestACopyKeepsAnIgnoredGoWorkspace(t *testing.T) {
	c := newProvable(t, scriptedConfig+"    prepare: ['true']\n")
	c.write(map[string]string{".gitignore": "acts/\ngo.work\n", "go.work": "go 1.24\n"})
	c.act("Delay", "if [ ! -f go.work ]; then fail; fi")
	c.run("exec", "--class", "delay").want(0)

	c.write(map[string]string{"inner/confrun.yaml": "version: 1\nclasses: {c: {behaviours: {B: {test: T}}}}\ntransports: {t: {runner: go, name: '{{test}}', prepare: ['true']}}\n"})
	c.git("init", "-q", "inner")
	c.run("exec", "--config", "inner/confrun.yaml").want(3, "lies outside the repository")
}
