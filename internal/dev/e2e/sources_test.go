package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlySourcesMakeAnAttemptStale(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.shell(`"$0" exec --format json --junit out/junit.xml > result.json && "$0" plan > plan.txt`)
	c.write(map[string]string{"acts/ran": ""})
	c.run("record").want(0)
	c.git("add", "-A", ":!plan.txt")
	c.git("commit", "-qm", "first")
	c.write(map[string]string{
		"confrun.yaml": "timeout: 7m\n" + scriptedConfig, "acts/ignored": "x",
		"downloads/job/confrun-store": "version 1\n", "downloads/job/logs/output.log": "x",
	})
	c.run("exec", "--resume").want(0)
	c.wantRan()

	c.write(map[string]string{"moved.xml": c.read("out/junit.xml")})
	c.run("audit", "--strict").want(0)

	c.write(map[string]string{"confrun.yaml": strings.Replace(scriptedConfig, "test: Delay", "test: Later", 1)})
	c.run("exec", "--resume").want(0)
	c.wantRan("Later")

	c.write(map[string]string{"gateway.txt": "new"})
	c.run("merge", "downloads").want(3, "not-run", "gateway.txt changed")
}

func TestAFileThatIsTouchedDuringARunVoidsIt(t *testing.T) {
	for name, touch := range map[string]string{
		"a lasting edit":   "echo mended >gateway.txt",
		"an edit undone":   "cp -p gateway.txt acts/kept; echo mended >gateway.txt; cp -p acts/kept gateway.txt",
		"a move and back":  "mv gateway.txt acts/kept; mv acts/kept gateway.txt",
		"a folder swapped": "mv lib acts/lib; mv acts/lib lib",
		"a stash and pop":  "git -c user.name=t -c user.email=t@example.com stash -q; git stash pop -q",
		"a branch visited": "git checkout -q adds; git checkout -q -",
	} {
		t.Run(name, func(t *testing.T) {
			c := newScripted(t, scriptedConfig)
			c.write(map[string]string{"gateway.txt": "committed", "lib/gateway.txt": ""})
			actionsCommit(c)
			c.git("checkout", "-qb", "adds")
			c.write(map[string]string{"gateway.txt.local": "mended"})
			actionsCommit(c)
			c.git("checkout", "-q", "-")
			c.write(map[string]string{"gateway.txt": "broken"})
			c.act("Delay", touch, "fail")
			c.run("exec", "--class", "delay").want(3, "edited", "gateway.txt")
			c.write(map[string]string{"gateway.txt": "broken"})
			c.run("record", "--behaviour", "FR-2").want(4, "edited")
			c.run("status").want(0, "Unknown, stale (1)").without("it passed")
			c.run("merge", t.TempDir(), "--class", "delay").want(3, "edited")
			c.run("exec", "--class", "delay", "--resume").want(1)
		})
	}
}

func TestOutsideGitAnIgnoreFileStillCounts(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.remove(".git")
	c.env = []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.dir)}
	c.run("exec").want(0)
	c.act("Delay", "touch new.txt")
	c.run("exec", "--class", "delay").want(3, "new.txt")
}

func TestACommitDuringARunVoidsNothing(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.write(map[string]string{"gone.txt": ""})
	actionsCommit(c)
	c.remove("gone.txt")
	c.write(map[string]string{"new.txt": ""})
	c.act("Delay", "git add new.txt; git -c user.name=t -c user.email=t@example.com commit -qm new; touch scratch; rm scratch")
	c.run("exec", "--class", "delay").want(0)
}

func TestWatchFollowsARoundThatAnUndoneEditVoided(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "touch suite.sh", "touch acts/followed")
	watch := c.start("exec", "--class", "delay", "--watch")
	c.awaitAct("followed")
	watch.signal(os.Interrupt)
	watch.wait().want(130, "suite.sh was written during the last round")
}

func TestWithoutSourcesATransportDependsOnTheWholeRepository(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, map[string]string{"core/code": ""})
	p.run("exec").want(0)
	p.run("record").want(0)
	p.shell("echo x >>core/code")
	p.run("audit", "--strict").want(1, "stale")
	if resumed, changed := p.affected("--resume"), p.affected("--changed-since", "HEAD"); resumed != "kafka nats redis" || changed != resumed {
		t.Errorf("--resume keeps %q, and --changed-since %q", resumed, changed)
	}
}

func TestACheckoutForWindowsHasTheSameFingerprint(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{
		"confrun.yaml": strings.Replace(scriptedConfig, "./suite.sh", "sh, suite.sh", 1), "suite.sh": scriptedSuite, ".gitignore": "acts/\n", "acts/ran": "",
		".gitattributes": "*.sh eol=lf\n*.bin -text\n", "code.txt": "a\nb\n", "frame.txt": "a\r\nb\r\n", "frame.bin": "a\nb\n",
	})
	c.shell("chmod -x code.txt; ln -s code.txt link.txt")
	c.run("exec").want(0)
	c.run("record").want(0)
	actionsCommit(c)
	clone := &checkout{t: t, dir: t.TempDir()}
	c.git("clone", "-q", "-c", "core.autocrlf=true", c.dir, clone.dir)
	clone.shell("git config core.fileMode false; chmod +x code.txt")
	if !strings.Contains(clone.read("code.txt"), "\r\n") {
		t.Fatal("the clone has no CRLF")
	}
	clone.run("audit", "--strict").want(0)
	clone.wantAffected(map[string]string{"true": "", `printf 'a\r\nb\r\n' >frame.bin`: "bus", `printf 'a\nb\n' >frame.txt`: "bus"})
	c.wantAffected(map[string]string{`printf 'a\r\nb\r\n' >code.txt`: "bus", "chmod +x code.txt": "bus"})
}

func TestEditOfWhatABuiltGoTestReadsEarnsNothing(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{
		"confrun.yaml": "version: 1\nclasses: {delay: {behaviours: {FR-2: {test: TestDelay}}}}\ntransports: {bus: {runner: go, name: '{{test}}'}}\n",
		"go.mod":       "module bus\n",
		"bus_test.go":  `package bus; import ("os"; "testing"); func TestDelay(*testing.T) { os.WriteFile("mode.txt", []byte("mended"), 0o644) }`,
		"mode.txt":     "broken",
	})
	c.run("exec").want(3, "edited")
	c.write(map[string]string{"mode.txt": "broken"})
	c.run("record").want(4, "mode.txt was written")
}

func TestCommittedOutputMeansTheSameInEveryCheckout(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.write(map[string]string{"notes.txt": "ours\n"})
	c.git("add", "-A")
	c.shell(`"$0" status >> notes.txt && "$0" exec --format json --save-durations times.json > result.json && "$0" status --format json > status.json`)
	c.git("add", "-A")
	c.run("exec").want(0)
	c.run("record").want(0)
	c.write(map[string]string{"result.json": c.read("result.json") + "\n", "times.json": c.read("times.json") + "\n", "status.json": c.read("status.json") + "\n"})
	ledgerClone(c).run("audit", "--strict").want(0)
	c.run("report", "--html", "page").want(0)
	c.git("add", "page")
	c.run("audit", "--strict").want(0)
	c.write(map[string]string{"notes.txt": "edited\n"})
	c.run("audit", "--strict").want(1, "stale")
}

func TestNextPointsAtTheLogOfTheseSources(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "echo first log; fail", "pass")
	for code, content := range []string{"broken", "mended"} {
		c.write(map[string]string{"gateway.txt": content})
		c.run("exec").want(1 - code)
	}
	c.write(map[string]string{"gateway.txt": "broken"})
	_, next, _ := strings.Cut(c.run("exec", "--resume").want(1).stdout, "next: confrun ")
	next, _, _ = strings.Cut(next, "\n")
	c.run(strings.Fields(next)...).want(0, "first log")
}

func TestDamagedRecordStandsAsAbandoned(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.run("exec", "--class", "delay", "--repeat", "2").want(0)
	records, _ := filepath.Glob(filepath.Join(c.dir, ".confrun", "attempts", "*", "*.json"))
	if err := os.Truncate(records[1], 40); err != nil {
		t.Fatal(err)
	}
	c.run("record", "--behaviour", "FR-2").want(4, "abandoned")
	if err := os.WriteFile(records[1], []byte(`{"version": 2}`), 0o644); err != nil {
		t.Fatal(err)
	}
	c.run("exec").want(3, "upgrade confrun")
	if err := os.Rename(records[1], strings.TrimSuffix(records[1], ".json")+"0.json"); err != nil {
		t.Fatal(err)
	}
	c.run("exec", "--class", "delay", "--resume").want(0) // it is now of other sources
}

func TestNewAttemptIsNewestWhateverTheClocksSay(t *testing.T) {
	c := newScripted(t, scriptedConfig)
	c.act("Delay", "fail", "exit 124")
	c.run("exec", "--class", "delay").want(1)
	records, _ := filepath.Glob(filepath.Join(c.dir, ".confrun", "attempts", "*", "*.json"))
	name, _ := filepath.Rel(c.dir, records[0])
	day := filepath.Base(name)[:8]
	c.write(map[string]string{strings.ReplaceAll(name, day, "29990101"): strings.ReplaceAll(c.read(name), day, "29990101")})
	c.run("exec", "--class", "delay", "--retries", "0").want(3, "timed-out")
}

func TestPrepareSeesAProbingLedgerAndChangesNothingReal(t *testing.T) {
	c := newScripted(t, scriptedConfig+`    prepare: [sh, -c, 'grep -c "Pass" "$1" > generated.txt; echo ruined > conformance-status.md; cp "$CONFRUN_ROOT/acts/then" then.sh; . ./then.sh', sh, "{{ledger}}"]`+"\n")
	const ledger = "| Configuration | FR-22 | FR-16 | FR-2 |\n|---|---|---|---|\n| bus / default | Unknown | Unknown | Unknown |\n"
	c.write(map[string]string{"conformance-status.md": ledger, "generated.txt": "0\n", "acts/then": ""})
	c.env = []string{"ACTS=" + filepath.Join(c.dir, "acts")}
	c.act("Delay", `[ "$(cat generated.txt)" = 1 ] || fail skipped`)
	c.run("exec").want(0)

	c.write(map[string]string{"acts/then": "echo the generator broke; exit 7"})
	c.run("exec").want(3, "build-failed", "the generator broke")

	c.write(map[string]string{"acts/then": `touch "$ACTS/hung"; sleep 600`})
	run := c.start("exec")
	c.awaitAct("hung")
	run.signal(os.Kill)
	run.wait()
	if c.read("conformance-status.md") != ledger || c.read("generated.txt") != "0\n" {
		t.Fatal("the real files changed")
	}
	c.run("down").want(0, "process")
}
