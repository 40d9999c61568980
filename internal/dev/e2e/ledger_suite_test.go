package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

const (
	ledgerFile     = "conformance-status.md"
	ledgerEvidence = "conformance-status.evidence.json"
	ledgerDeferred = "Deferred -> #4240 (sign-off: @messaging-team)"
)

// ledgerSuite passes each test, unless suite/faults has a line "TEST fault" for it. A fault is an
// error message, "hang", or "flaky": every fourth run fails.
const ledgerSuite = `#!/bin/sh
report=$1/report.xml; shift
status=0
echo '<testsuite>' >"$report"
for test; do
  fault=
  while read -r name text; do [ "$name" = "$test" ] && fault=$text; done <faults
  case $fault in
    hang) exit 124 ;;
    flaky) echo >>../runs; fault=; [ $(($(wc -l <../runs) % 4)) = 2 ] && fault='lost the race' ;;
    secret) fault="cannot log in with $BROKER_PASSWORD" ;;
  esac
  [ -n "$fault" ] && status=1 && fault="<failure message=\"$fault\"/>"
  echo "<testcase classname=\"${test%.*}\" name=\"${test##*.}\">$fault</testcase>" >>"$report"
done
echo '</testsuite>' >>"$report"
exit $status
`

const ledgerTransport = `
    runner: command
    dir: suite
    command: [./run.sh, "{{results}}", "{{patterns}}"]
    name: "{{configuration}}.{{test}}"
`

const ledgerConfig = `version: 1
classes:
  delay:
    behaviours: {FR-2: {test: Requeue}, FR-9: {test: Send}}
transports:
  kafka:` + ledgerTransport + `    configurations: {Classic: {}, Consumer: {}}
`

func ledgerCheckout(t *testing.T, config, faults string) *checkout {
	t.Helper()
	t.Parallel()
	return newCheckout(t, map[string]string{"confrun.yaml": config, "suite/run.sh": ledgerSuite, "suite/faults": faults + "\n", ".gitignore": "/runs\n/met\n/generated\n/broken\n"})
}

func ledgerSetFaults(c *checkout, faults string) {
	c.write(map[string]string{"suite/faults": faults + "\n"})
}

func ledgerBothFiles(c *checkout) string { return c.read(ledgerFile) + c.read(ledgerEvidence) }

// ledgerUnchanged checks that something leaves the ledger and its evidence as they are.
func ledgerUnchanged(c *checkout, something func()) {
	c.t.Helper()
	before := ledgerBothFiles(c)
	something()
	if after := ledgerBothFiles(c); after != before {
		c.t.Fatalf("the files changed from\n%s\nto\n%s", before, after)
	}
}

// ledgerClone commits everything, and gives a clone, which has no .confrun.
func ledgerClone(c *checkout, flags ...string) *checkout {
	c.t.Helper()
	c.git("add", "-A")
	c.git("commit", "-q", "--allow-empty", "-m", "ledger")
	clone := &checkout{t: c.t, dir: c.t.TempDir(), env: c.env}
	c.git(append([]string{"clone", "-q", "file://" + c.dir, clone.dir}, flags...)...)
	return clone
}

func ledgerRemove(c *checkout, name string) {
	c.t.Helper()
	if err := os.RemoveAll(filepath.Join(c.dir, name)); err != nil {
		c.t.Fatal(err)
	}
}

type ledgerCell struct {
	Behaviour, Text, Finding, Why string
	Inherited, Emulator, Stale    bool
	Evidence                      struct {
		Ground, Error, Commit string
		Results, Failures     int
	}
}

// ledgerStatus gives the cells of `status --format json` by "row behaviour".
func ledgerStatus(c *checkout) map[string]ledgerCell {
	c.t.Helper()
	var sheet struct {
		Rows []struct {
			Name  string
			Cells []ledgerCell
		}
	}
	if err := json.Unmarshal([]byte(c.run("status", "--format", "json").want(0).stdout), &sheet); err != nil {
		c.t.Fatal(err)
	}
	cells := map[string]ledgerCell{}
	for _, row := range sheet.Rows {
		for _, cell := range row.Cells {
			cells[row.Name+" "+cell.Behaviour] = cell
		}
	}
	return cells
}
