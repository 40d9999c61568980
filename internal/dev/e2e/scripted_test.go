package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// scriptedSuite is a suite whose tests do what the ignored files in acts/ say, one line for each run of
// them, the last line for ever. It notes what it ran in acts/ran.
const scriptedSuite = `#!/bin/sh
results=$1; shift
acts=${ACTS:-acts}
code=0; cases=
echo "$*" >> "$acts/ran"
touch "$acts/busy.$CONFRUN_CLASS"
for name in "$@"; do
  act=pass
  if [ -f "$acts/$name" ]; then
    act=$(head -n 1 "$acts/$name")
    [ "$(wc -l < "$acts/$name")" -gt 1 ] && { tail -n +2 "$acts/$name" > "$acts/$name.next"; mv "$acts/$name.next" "$acts/$name"; }
  fi
  body=
  fail() { body="<failure message=\"$1\"/>"; code=1; }
  case $act in
    pass) ;;
    fail) fail "it never arrived" ;;
    skip) body="<skipped message=\"not today\"/>" ;;
    hang) touch "$acts/hung"; sleep 600 ;;
    *) eval "$act" ;;
  esac
  cases="$cases<testcase name=\"$name\">$body</testcase>"
done
rm -f "$acts/busy.$CONFRUN_CLASS"
echo "<testsuite>$cases</testsuite>" > "$results/report.xml"
exit $code
`

const scriptedConfig = `version: 1
classes:
  requeue:
    behaviours:
      FR-22: {test: Requeue}
      FR-16: {test: Nack}
  delay:
    behaviours:
      FR-2: {test: Delay}
transports:
  bus:
    runner: command
    command: [./suite.sh, "{{results}}", "{{patterns}}"]
    name: "{{test}}"
`

func newScripted(t *testing.T, config string) *checkout {
	t.Helper()
	t.Parallel()
	return newCheckout(t, map[string]string{"confrun.yaml": config, "suite.sh": scriptedSuite, ".gitignore": "acts/\n", "acts/ran": ""})
}

func (c *checkout) act(test string, acts ...string) {
	c.t.Helper()
	c.write(map[string]string{"acts/" + test: strings.Join(acts, "\n") + "\n"})
}

// wantRan checks which tests each attempt ran since the last check.
func (c *checkout) wantRan(attempts ...string) {
	c.t.Helper()
	if got, want := strings.TrimSpace(c.read("acts/ran")), strings.Join(attempts, "\n"); got != want {
		c.t.Fatalf("the attempts ran\n%s\nwant\n%s", got, want)
	}
	c.write(map[string]string{"acts/ran": ""})
}

func (c *checkout) awaitAct(name string) {
	c.t.Helper()
	eventually(c.t, "acts/"+name+" is there", func() bool {
		_, err := os.Stat(filepath.Join(c.dir, "acts", name))
		return err == nil
	})
}

func (r result) wantUnit(id, outcome, cause string, behaviours ...string) unitJSON {
	r.t.Helper()
	unit := r.unit(id)
	if unit.Outcome != outcome || unit.Cause != cause {
		r.t.Fatalf("want %s to be %s %s in %v", id, outcome, cause, r)
	}
	for _, pair := range behaviours {
		if behaviour, finding, _ := strings.Cut(pair, "="); unit.Behaviours[behaviour] != finding {
			r.t.Fatalf("want %s in %v", pair, r)
		}
	}
	return unit
}
