package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// ledgerConfigFor declares the rows and columns of a table.
func ledgerConfigFor(table string) string {
	lines := strings.Split(strings.TrimSpace(table), "\n")
	config := "version: 1\nclasses:\n  all:\n    behaviours:\n"
	for _, column := range strings.Fields(strings.ReplaceAll(lines[0], "|", ""))[1:] {
		config += fmt.Sprintf("      %s: {test: %s}\n", column, column)
	}
	config += "transports:\n  suite:" + ledgerTransport + "    configurations:\n"
	for i, line := range lines[2:] {
		if row := strings.TrimSpace(strings.Split(line, "|")[1]); !strings.Contains(row, "(not yet declared)") {
			config += fmt.Sprintf("      C%d: {row: %q}\n", i, row)
		}
	}
	return config
}

// ledgerMatrix has the shape of Brighter's matrices: 23 rows of 11 cells, with claims in the first few rows.
func ledgerMatrix(claimedRows int) string {
	table := "| Configuration | FR-2 | FR-4 | FR-5 | FR-6 | FR-7 | FR-8 | FR-9 | FR-10 | FR-11 | FR-12 | FR-13 |\n" + strings.Repeat("|---", 12) + "|\n"
	for i := range 23 {
		row, first, rest := fmt.Sprint("Broker / Kind", i), "Unknown", "Unknown"
		if i < claimedRows {
			first, rest = "Pass", "Fixed (#4240)"
		}
		switch i {
		case 0:
			row = "AWS / SnsStandard"
		case 1:
			first = strings.Replace(first, "Pass", "Deferred -> #4240 (sign-off: @maintainer)", 1)
		case 8:
			row, first = "GCP / Pull", "Unknown (known FR-2 gap)"
		}
		table += "| " + row + " | " + first + strings.Repeat(" | "+rest, 10) + " |\n"
	}
	return table
}

func TestLedgerAdoptsBrightersMatrices(t *testing.T) {
	for name, inherited := range map[string]int{"sample": 55, "matrix-early.md": 0, "matrix-mid.md": 55} {
		t.Run(name, func(t *testing.T) {
			table := ledgerMatrix(inherited / 11)
			if name != "sample" {
				table = testenv.PublicData(t, "brighter", name)
			}
			document := "# Conformance\n\n| Cell | Meaning |\n|---|---|\n| Pass | it holds |\n\n" +
				strings.Repeat("Prose, with a | pipe and `Pass` in it, that runs on for a hundred kilobytes.\n\n", 1300) +
				"| Configuration | FR-2 | Why |\n|---|---|---|\n| GCP / Pull | Unknown | it has no delay |\n\n" +
				"```markdown\n" + strings.ReplaceAll(table, "Unknown", "Pass") + "```\n\n" + table + "\n## Afterword  \n"
			c := ledgerCheckout(t, ledgerConfigFor(table), "")
			c.write(map[string]string{ledgerFile: document})

			c.run("adopt").want(0, fmt.Sprintf("inherited: %d.", inherited))
			audit := c.run("audit", "--strict").want(0, fmt.Sprintf("%d inherited, %d Unknown; errors: 0", inherited, 23*11-inherited))
			if c.read(ledgerFile) != document {
				t.Error("the ledger changed")
			}
			c.run("status", "--configuration", "C8").want(0, "GCP / Pull FR-2: (known FR-2 gap)")
			if inherited == 0 {
				return
			}
			audit.want(0, `"@maintainer" is a placeholder`, "warnings: 1")
			if cell := ledgerStatus(c)["AWS / SnsStandard FR-9"]; !cell.Inherited || cell.Text != "Fixed (#4240)" {
				t.Errorf("got %+v", cell)
			}
			c.run("exec", "--configuration", "C8", "--behaviour", "FR-4").want(0)
			c.run("record").want(0, "1 written")
			const row = "\n| GCP / Pull | Unknown (known FR-2 gap) | "
			if c.read(ledgerFile) != strings.Replace(document, row+"Unknown", row+"Pass", 1) {
				t.Error("record changed more than its cell")
			}
		})
	}
}

func TestLedgerAdoptIsNoBackDoor(t *testing.T) {
	c := ledgerCheckout(t, ledgerConfig, "Classic.Requeue hang")
	c.run("ledger", "add").want(0)
	blank := c.read(ledgerFile)
	typed := strings.Replace(blank, "Unknown", ledgerDeferred, 1)
	c.write(map[string]string{ledgerFile: typed})
	c.run("exec", "--retries", "0").want(3)
	ledgerSetFaults(c, "")
	ledgerUnchanged(c, func() { c.run("adopt").want(4, "no result (timed-out)") })

	c.write(map[string]string{ledgerFile: blank})
	c.run("adopt").want(0)
	ledgerClone(c).run("adopt").want(4, "only once")

	ledgerRemove(c, ledgerEvidence)
	c.write(map[string]string{ledgerFile: typed})
	for want, clone := range map[string]*checkout{"is in git history": ledgerClone(c), "git fetch --unshallow": ledgerClone(c, "--depth=1")} {
		ledgerUnchanged(clone, func() { clone.run("adopt").want(4, want) })
	}
}

func TestLedgerIsNotAdoptedAgainUnderAnotherName(t *testing.T) {
	c := ledgerCheckout(t, ledgerConfig, "")
	c.run("exec").want(0)
	c.run("record").want(0)
	clone := ledgerClone(c)
	clone.git("rm", "-q", ledgerEvidence)
	clone.git("mv", ledgerFile, "matrix.md")
	clone.write(map[string]string{"confrun.yaml": ledgerConfig + "ledger: matrix.md\n"})
	clone.run("adopt").want(4, "evidence for these rows")

	clone.write(map[string]string{"sister/confrun.yaml": ledgerConfig, "sister/suite/run.sh": "", "sister/" + ledgerFile: clone.read("matrix.md")})
	clone.run("adopt", "--config", "sister/confrun.yaml").want(0)

	other := strings.NewReplacer("kafka", "pulsar")
	clone.write(map[string]string{"confrun.yaml": other.Replace(clone.read("confrun.yaml")), "matrix.md": other.Replace(clone.read("matrix.md"))})
	clone.run("adopt").want(0)
}

func TestLedgerRecordBeforeAdoptSaysHowToRecover(t *testing.T) {
	c := ledgerCheckout(t, ledgerConfig, "")
	c.write(map[string]string{ledgerFile: "| Configuration | FR-2 | FR-9 |\n|-|-|-|\n| kafka / Classic | Pass | Unknown |\n| kafka / Consumer | Pass | Pass |\n"})
	c.run("exec", "--configuration", "Classic").want(0)
	c.run("record").want(0, "older claims without evidence: 2", "confrun adopt")
	ledgerRemove(c, ledgerEvidence)
	c.run("adopt").want(0)
	c.run("record").want(0).without("older claims")
	c.run("audit", "--strict").want(0, "2 earned, 2 inherited")
}
