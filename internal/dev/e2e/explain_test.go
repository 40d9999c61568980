package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestEveryFailedTestIsNamedOrCounted(t *testing.T) {
	c := newWithRest(t, "", "Nacks Drops Prefetches")
	for _, name := range []string{"Nacks", "Drops", "Prefetches"} {
		c.act(name, "fail")
	}
	c.run("exec", "--class", "rest").want(1, "Nacks: it never arrived", "also failed: Drops, Prefetches\n")
	c.write(map[string]string{"acts/all": strings.Repeat("Drops ", 100)})
	c.run("exec", "--class", "rest").want(1, "Drops, and 70 more")
}

func TestAFailureShowsWhatItsBrokerLoggedMeanwhile(t *testing.T) {
	c := newScripted(t, scriptedConfig+"    stack: bus\nstacks: {bus: {process: [./broker.sh], ready: [{probe: command, command: [test, -e, acts/up]}]}}\n")
	c.write(map[string]string{"broker.sh": `#!/bin/sh
echo "[error] an old error"; touch acts/up
until [ -e acts/dialled ]; do sleep 0.01; done
echo "[info] accepted"; echo "[error] frame_max 4096 is lower than the minimum"; touch acts/logged; exec sleep 600`})
	c.act("Delay", "touch acts/dialled; until [ -e acts/logged ]; do sleep 0.01; done; fail")
	c.run("exec", "--class", "delay").want(1, "confrun logs bus/default/delay --broker", "frame_max 4096").without("an old error", "accepted")
}

func TestARenamedTestIsFoundAmongTheRest(t *testing.T) {
	c := newWithRest(t, "", "Parses Delays")
	c.write(map[string]string{"suite.sh": strings.Replace(scriptedSuite, "  act=pass\n", "  act=pass\n  [ $name != Delay ] || continue\n", 1)})
	c.run("exec").want(3, "FR-2 has no test. Was it renamed? The nearest are Delays")
}

func TestAPrintedExemptLineWorksForAnIDThatStartsWithADash(t *testing.T) {
	c := newScripted(t, strings.Replace(scriptedConfig, "FR-16", "-nack", 1)+"policy: {sign-off: ['@messaging-team']}\n")
	c.act("Nack", "skip")
	c.shell(`"$0" ` + regexp.MustCompile(`confrun (exempt .*)`).FindStringSubmatch(c.run("exec", "--config", "confrun.yaml").want(3).stdout)[1])
	c.run("exec").want(0, "-nack N/A")
}

func TestTheMatrixForUsers(t *testing.T) {
	c := newScripted(t, strings.Replace(scriptedConfig, "{test: Requeue}", "{test: Requeue, title: 'A <b>requeued</b> message | comes back'}", 1)+
		"    configurations: {default: {}, Lean: {env: {ACTS: acts/lean}}}\n")
	c.write(map[string]string{
		"suite.sh": strings.Replace(scriptedSuite, "  act=pass\n", "  act=pass\n  [ ! -e $acts/no$name ] || continue\n", 1), "acts/lean/noDelay": "",
		"README.md": "# Bus\r\n\r\n<!-- confrun:matrix -->\r\n<!-- /confrun:matrix -->\r\nThe end.\r\n", "NOTES.md": "Ours.\n",
	})
	c.git("remote", "add", "origin", "https://me:token@github.com/acme/bus.git")
	c.act("Nack", "skip")
	c.act("Delay", "fail")
	c.run("exec").want(1)
	c.run("record", "--behaviour", "FR-22").want(0)
	c.tryDefer("bus/default", "FR-2").want(0)
	c.run("exempt", "bus/default", "FR-16", "--sign-off", "@messaging-team", "--reason", "# this broker has no *nack*").want(0)
	c.run("exempt", "bus/Lean", "FR-2", "--sign-off", "@messaging-team", "--reason", "nobody has written that test").want(0)
	const want = `<!-- confrun:matrix -->

| Behaviour | bus | bus / Lean |
| --- | --- | --- |
| **requeue** | | |
| A \<b>requeued\</b> message \| comes back | yes | yes |
| FR-16 | not supported (1) | unknown |
| **delay** | | |
| FR-2 | known issue (2) | not tested (3) |

1. \# this broker has no \*nack\*
2. the broker redelivers at once, as the error shows ([#4240](https://github.com/acme/bus/issues/4240))
3. nobody has written that test

<!-- /confrun:matrix -->
`
	for file, whole := range map[string]string{"docs/matrix.md": want, "README.md": strings.ReplaceAll("# Bus\n\n"+want+"The end.\n", "\n", "\r\n")} {
		c.run("report", "--markdown", file).want(0)
		if c.run("report", "--markdown", file).want(0); c.read(file) != whole {
			t.Errorf("%s holds\n%s", file, c.read(file))
		}
	}
	c.run("audit", "--strict").want(0)
	if c.run("report", "--markdown", "NOTES.md").want(2, "would be lost"); c.read("NOTES.md") != "Ours.\n" {
		t.Error("the notes were overwritten")
	}
	c.replace(ledgerFile, "Unknown", "Pass")
	if c.run("report", "--markdown", "docs/matrix.md").want(0); c.read("docs/matrix.md") != want {
		t.Errorf("a Pass with no evidence is shown:\n%s", c.read("docs/matrix.md"))
	}
}

func TestManyBehavioursAreShownAsRows(t *testing.T) {
	var many strings.Builder
	for i := range 200 {
		fmt.Fprintf(&many, "      B%d: {test: T%[1]d, title: Title %[1]d}\n", i)
	}
	c := newScripted(t, strings.Replace(scriptedConfig, "      FR-2: {test: Delay}\n", many.String(), 1))
	c.run("exec").want(0)
	c.run("record").want(0)
	c.run("status").want(0, "requeue\n  FR-22  P✓\n  FR-16  P✓\ndelay\n  B0     P✓   Title 0\n")
	c.run("report", "--html", "page.html").want(0)
	if page := c.read("page.html"); strings.Count(page, `<th scope="row">`) != 202 || strings.Count(page, `<th scope="col">`) != 2 {
		t.Errorf("the page is not turned:\n%.2000s", page)
	}
}
