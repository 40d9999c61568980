package project_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/dev/testproject"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

func TestOnlySourcesMakeAUnitStale(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		stale bool
	}{
		"a new file":                    {map[string]string{"gateway.go": "x"}, true},
		"a Markdown file":               {map[string]string{"notes.md": "x"}, true},
		"the unit's config":             {map[string]string{plan.FileName: strings.Replace(testproject.Config, "Nack", "Nak", 1)}, true},
		"another unit's config":         {map[string]string{plan.FileName: strings.Replace(testproject.Config, "Delay", "Later", 1)}, false},
		"the ledger and its evidence":   {map[string]string{"conformance-status.md": "x", "conformance-status.evidence.json": "x"}, false},
		"another config's ledger":       {map[string]string{"other.md": "x", "other.evidence.json": "x"}, false},
		"what a kill left of a write":   {map[string]string{".conformance-status.md1": "x"}, false},
		"a report under any name":       {map[string]string{"out": `{"version": 1, "generator": "confrun"}`}, false},
		"a file that confrun has named": {map[string]string{"claimed.txt": "x"}, false},
		"a downloaded store":            {map[string]string{"job/confrun-store": "version 1", "job/logs/output.log": "x"}, false},
	} {
		dir := t.TempDir()
		p := testproject.Open(t, dir, map[string]string{plan.FileName: testproject.Config})
		if err := p.ClaimOutput(filepath.Join(dir, "claimed.txt")); err != nil {
			t.Fatal(err)
		}
		testproject.Attempt(t, p, p.Plan.Units[0])
		p = testproject.Open(t, dir, c.files)
		if change := p.Stale(p.Plan.Units[0]); (change != "") != c.stale {
			t.Errorf("%s: stale is %q", name, change)
		}
	}
}

func TestNoOutputMayReplaceTheConfig(t *testing.T) {
	p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: testproject.Config})
	for _, path := range []string{p.Plan.File, p.Plan.Root} {
		if p.ClaimOutput(path) == nil {
			t.Errorf("%s was accepted", path)
		}
	}
}

func TestARenamedClassKeepsItsFailures(t *testing.T) {
	dir := t.TempDir()
	p := testproject.Open(t, dir, map[string]string{plan.FileName: testproject.Config})
	testproject.Attempt(t, p, p.Plan.Units[1], "fail")
	p = testproject.Open(t, dir, map[string]string{plan.FileName: strings.Replace(testproject.Config, "delay:", "later:", 1)})
	testproject.Attempt(t, p, p.Plan.Units[1], "pass")
	if findings, err := p.Findings(p.Plan.Units[1]); err != nil || findings[0].Kind != verdict.Flaky {
		t.Fatalf("got %v, %v", findings, err)
	}
}

func TestMergeTakesAnArgumentForATransportOnlyBeyondDoubt(t *testing.T) {
	job := t.TempDir()
	testenv.WriteFiles(t, job, map[string]string{"confrun-store": "version 1"})
	p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: testproject.Config})
	for arguments, want := range map[string]string{job + " bus": "bus", "bus": "", job + " missing bus": ""} {
		transports, err := p.MergeFolders(strings.Fields(arguments), t.Logf)
		if err != nil || strings.Join(transports, " ") != want {
			t.Errorf("%s: got %v, %v", arguments, transports, err)
		}
	}
}

func TestSecretsAreKnownByNameOrByDeclaration(t *testing.T) {
	p := testproject.Open(t, t.TempDir(), map[string]string{plan.FileName: strings.Replace(testproject.Config, "{runner", "{stack: s, runner", 1) +
		"stacks: {s: {secrets: [PIN], requires: {env: [ADDRESS]}}}\n"})
	got := p.Secrets([]string{"PIN=123", "ADDRESS=bus.example", "API_KEY=abcdefgh", "USE_TOKEN=true", "HOME=/home/someone"})
	if !slices.Equal(got, []string{"123", "bus.example", "abcdefgh"}) {
		t.Fatalf("got %v", got)
	}
}
