package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// newTwoDrivers has a folder for each of two transports, beside one that they share.
func newTwoDrivers(t *testing.T, more string) actionsProject {
	t.Helper()
	transport := func(name string) string {
		return "  " + name + `: {runner: command, dir: suite, command: [./run.sh], name: "Suite.{{test}}", sources: [suite, ` + name + `/**, "!**/*.md"]` + more + "}\n"
	}
	return newActionsProject(t, map[string]string{
		"confrun.yaml": actionsClasses + "transports:\n" + transport("kafka") + transport("nats") +
			"stacks: {bus: {process: [./broker.sh], ready: [{probe: log, line: up}]}}\n",
		"kafka/driver": "", "kafka/README.md": "", "nats/driver": "", "broker.sh": "#!/bin/sh\necho $$ >>\"$FAULTS/brokers\"; echo up; exec sleep 600\n",
	})
}

func TestChangedSinceKeepsJustTheUnitsWhoseSourcesDiffer(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, ", stack: bus")
	p.wantAffected(map[string]string{
		"echo x >>kafka/README.md; echo x >notes.txt":   "",
		"echo x >>kafka/driver":                         "kafka",
		"mkdir nats/new; echo x >nats/new/untracked":    "nats",
		"git mv kafka/driver nats/moved; echo >kafka/x": "kafka nats",
		"echo >>broker.sh":                              "kafka nats",
		"rm broker.sh":                                  "kafka nats",
		"git rm -q --cached kafka/driver":               "",
	})
	p.write(map[string]string{"confrun.yaml": strings.Replace(p.read("confrun.yaml"), "{test: Delay}", "{test: Later}", 1)})
	p.run("plan", "--changed-since", "HEAD").want(0, "nats/default/delay", "(its config in confrun.yaml changed)", "2 units; 2 left out as unchanged since HEAD").without("requeue")
	p.git("checkout", "-q", ".")

	// What the other branch did since they parted does not count.
	p.shell("git branch trunk")
	p.write(map[string]string{"kafka/driver": "new"})
	actionsCommit(p.checkout)
	p.git("checkout", "-q", "trunk")
	p.write(map[string]string{"nats/driver": "new"})
	actionsCommit(p.checkout)
	p.git("checkout", "-q", "-")
	p.run("exec", "--changed-since", "trunk").want(0, "2 units: 2 passed", "; 2 left out as unchanged since trunk").without("nats/")
	actionsWantRan(p, "kafka/default/requeue", "kafka/default/delay")
	p.run("exec", "--changed-since", "trunk", "--shard", "3/3").want(0, "0 units")
	gate := p.job()
	gate.run("merge", p.dir, "--changed-since", "origin/trunk", "--format", "json").want(0, `"left_out": [`)
	gate.run("merge", p.dir).want(3)
	for _, command := range [][]string{{"plan"}, {"exec"}, {"merge", "absent"}} {
		p.run(append(command, "--changed-since", "HEAD", "--format", "json")...).want(0, `"units": []`)
	}
	p.run("plan", "--changed-since", "HEAD", "--format", "github").want(0, "count=0", "4 left out")
}

func TestChangedSinceNeverGivesAnEmptyPlanForWantOfHistory(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, "")
	p.run("plan", "--changed-since", "origin/main").want(2, `git knows no commit "origin/main"`)
	p.run("plan", "--changed-since", "").want(2, "name a branch or a commit")
	p.run("plan", "--changed-since=--all").want(2, "git knows no commit")
	shallow := &checkout{t: t, dir: t.TempDir()}
	p.git("clone", "-q", "--depth=1", "file://"+p.dir, shallow.dir)
	shallow.run("exec", "--changed-since", "HEAD").want(2, "shallow clone", "fetch-depth: 0")
	shallow.remove(".git")
	shallow.run("merge", "x", "--changed-since", "HEAD").want(2, "needs a git repository")

	p.git("rm", "-q", "--cached", "confrun.yaml")
	p.git("commit", "-qm", "before confrun")
	p.run("plan", "--changed-since", "HEAD").want(0, "4 units", "no config")
}

func TestChangedSinceLooksIntoSubmodules(t *testing.T) {
	t.Parallel()
	p, library := newTwoDrivers(t, ""), newCheckout(t, map[string]string{"code": ""})
	actionsCommit(library)
	p.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.dir, "nats/library")
	actionsCommit(p.checkout)
	p.wantAffected(map[string]string{"true": ""})
	p.wantAffected(map[string]string{"echo x >>nats/library/code": "nats"})
}

func TestAnEditThatKeepsTheSizeAndTheTimeIsSeen(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, "")
	p.shell("echo 1 >kafka/driver; touch -t 202001010000 kafka/driver")
	p.run("exec").want(0)
	p.run("exec", "--resume").want(0) // by now the hashes are kept
	p.shell("echo 2 >kafka/driver; touch -t 202001010000 kafka/driver")
	if got := p.affected("--resume"); got != "kafka" {
		t.Errorf("got %q", got)
	}
}

func TestStalenessNamesItsFile(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, ", stack: bus")
	p.run("exec").want(0)
	p.run("record").want(0)
	actionsCommit(p.checkout)
	clone := p.job()
	clone.write(map[string]string{"nats/driver": "new"})
	clone.run("status").want(0, "Stale evidence (2)", "nats/driver changed")
	p.shell("echo >>broker.sh")
	p.run("plan", "--format", "json").want(0, `"changed": "broker.sh changed"`)
}

func TestWatchRunsWhatASaveAffectsOnTheSameStack(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, ", stack: bus")
	p.fault("nats-delay", actionsFails)
	machine, seen := &checkout{t: t, dir: p.faults}, 0
	await := func(units int) []string {
		t.Helper()
		eventually(t, "the units have run", func() bool { return strings.Count(machine.read("ran"), "\n") >= seen+units })
		seen += units
		ran := strings.Fields(machine.read("ran"))[seen-units:]
		// A save while a unit runs would void its attempt.
		eventually(t, "they have ended", func() bool { return !strings.Contains(p.run("status", "--format", "json").stdout, "abandoned") })
		return ran
	}
	watch := p.start("exec", "--watch", "--retries", "0")
	await(4)
	p.write(map[string]string{"kafka/README.md": "prose", "kafka/driver": "new"})
	if ran := await(2); len(ran) != 2 || strings.Contains(strings.Join(ran, ""), "nats") {
		t.Errorf("an edit to kafka ran %q", ran)
	}
	config := p.read("confrun.yaml")
	p.write(map[string]string{"confrun.yaml": "version: [", "suite/deep/new": ""})
	p.run("plan").want(2)
	p.write(map[string]string{"confrun.yaml": config})
	if ran := await(4); ran[0] != "nats/default/delay" || len(slices.Compact(ran)) != 4 {
		t.Errorf("the unit that last failed should be the first of four: %q", ran)
	}
	watch.signal(os.Interrupt)
	watch.wait().want(130, "kafka/driver changed", "suite/deep/new changed")
	if brokers := machine.read("brokers"); strings.Count(brokers, "\n") != 1 {
		t.Errorf("the brokers that were started: %q", brokers)
	}
	p.run("down").want(0, "nothing to remove")
	p.run("exec", "--watch", "--format", "json").want(2, "never ends")
}

func TestPackMasksEveryKindOfSecretInTheLogs(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, `, env: {BUS_TOKEN: 'in-the-{{env "PART"}}'}`)
	p.env = append(p.env, "PART=config", "LOGIN=named-by-ci", "CONFRUN_SECRETS=LOGIN", "DB_PASSWORD=by-its-name")
	p.fault("nats-delay", `printf '%262140s%s %s by-\033[1mits-name, and more\n' "" "$BUS_TOKEN" "$LOGIN"`)
	p.run("exec").want(0)
	upload := t.TempDir()
	p.run("pack", upload).want(0, "Attempts packed: 4")
	p.run("pack", ".").want(2, "not empty")
	gate := p.job()
	gate.run("merge", upload).want(0)
	if log := strings.TrimSpace(gate.run("logs", "nats/default/delay").want(0).stdout); log != "*** *** ***, and more" {
		t.Errorf("the log is %q", log)
	}
}
