package e2e

import (
	_ "embed"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// released is a project whose records, ledger and evidence were written by the build of e542971. A line
// "-- name --" starts each file.
//
//go:embed testdata/released.txt
var released string

func releasedCheckout(t *testing.T) *checkout {
	t.Parallel()
	header := regexp.MustCompile(`(?m)^-- (.*) --\n`)
	contents, files := header.Split(released, -1)[1:], map[string]string{}
	for i, name := range header.FindAllStringSubmatch(released, -1) {
		files[name[1]] = contents[i]
	}
	return newCheckout(t, files)
}

func TestReleasedRecordsAndEvidenceOpenAndStayFresh(t *testing.T) {
	c := releasedCheckout(t)
	evidence := c.read("conformance-status.evidence.json")
	c.run("audit", "--strict", "--complete").want(0, "9 earned")
	c.run("merge", t.TempDir(), "--strict").want(0, "2 passed, 4 deferred", "the nacked message never came back")
	c.run("record").want(0, "9 already recorded")
	if c.read("conformance-status.evidence.json") != evidence {
		t.Fatal("recording again rewrote the evidence")
	}
}

func TestReleasedDeferralsStandForTheSameErrors(t *testing.T) {
	c := releasedCheckout(t)
	if err := os.RemoveAll(filepath.Join(c.dir, ".confrun")); err != nil {
		t.Fatal(err)
	}
	c.run("exec", "--strict").want(0, "2 passed, 4 deferred")
	c.shell(`sed -i.old 's/never came back/came back twice/' bus/bus_test.go && rm bus/*.old`)
	c.run("exec", "--strict", "bus").want(1, "a different error")
}
