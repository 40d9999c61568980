package e2e

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const natsKey = "  nats: {"

// label gives a transport's row another name in the config.
func (p actionsProject) label(transport, row string) {
	p.replace("confrun.yaml", "  "+transport+": {", "  "+transport+": {configurations: {default: {row: "+row+"}}, ")
}

func (p actionsProject) startBranching() {
	actionsCommit(p.checkout)
	p.git("branch", "base")
}

func (p actionsProject) withdrawNats() {
	p.fault("nats-delay", actionsFails)
	p.run("exec", "nats").want(1)
	p.run("record", "nats", "--withdraw").want(0)
	p.fault("nats-delay", "")
}

// eachWay merges the branches "renames" and "changes" into each other.
func (p actionsProject) eachWay(check func(p actionsProject)) {
	for _, pair := range [][2]string{{"renames", "changes"}, {"changes", "renames"}} {
		p.git("checkout", "-q", "--detach", pair[0])
		p.remove(".confrun")
		p.conflict("merge " + pair[1])
		check(p)
		p.git("reset", "-q", "--hard")
	}
}

func (p actionsProject) wantIn(file string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		if content := p.read(file); !strings.Contains(content, text) {
			p.t.Errorf("no %q in\n%s", text, content)
		}
	}
}

func TestAWithdrawalFollowsARenamedRow(t *testing.T) {
	t.Parallel()
	renameTransport := func(p actionsProject, from, to string) {
		p.replace("confrun.yaml", natsKey, "  stan: {")
		p.run("ledger", "rename-row", from, to).want(0)
	}
	for name, c := range map[string]struct {
		before, rename func(p actionsProject)
		row            string
		named          bool
	}{
		"the row": {row: "Bus", rename: func(p actionsProject) {
			p.label("nats", "Bus")
			p.run("ledger", "rename-row", "nats / default", "Bus").want(0)
		}},
		"the transport": {row: "stan / default", rename: func(p actionsProject) { renameTransport(p, "nats / default", "stan / default") }},
		"the transport behind the row": {
			row: "Bus", before: func(p actionsProject) { p.label("nats", "Bus") }, rename: func(p actionsProject) { renameTransport(p, "Bus", "Bus") },
		},
		"the row, whose name another takes": {row: "Bus", rename: func(p actionsProject) {
			p.label("nats", "Bus")
			p.run("ledger", "rename-row", "nats / default", "Bus").want(0)
			p.label("kafka", "nats / default")
			p.run("ledger", "rename-row", "kafka / default", "nats / default").want(0)
		}},
		"two rows, which swap names": {row: "kafka / default", rename: func(p actionsProject) {
			p.label("nats", "Bus")
			p.run("ledger", "rename-row", "nats / default", "Bus").want(0)
			p.label("kafka", "nats / default")
			p.run("ledger", "rename-row", "kafka / default", "nats / default").want(0)
			p.replace("confrun.yaml", "row: Bus", "row: kafka / default")
			p.run("ledger", "rename-row", "Bus", "kafka / default").want(0)
		}},
		"the transport, and renewed since": {row: "stan / default", named: true, rename: func(p actionsProject) {
			renameTransport(p, "nats / default", "stan / default")
			p.write(map[string]string{"nats/driver": "new"})
			p.renew("stan", "")
		}},
		"the transport behind the row, and renewed since": {row: "Bus", named: true, before: func(p actionsProject) { p.label("nats", "Bus") }, rename: func(p actionsProject) {
			renameTransport(p, "Bus", "Bus")
			p.write(map[string]string{"nats/driver": "new"})
			p.renew("stan", "")
		}},
		"the transport of inherited claims": {row: "stan / default", named: true, before: func(p actionsProject) {
			p.run("ledger", "add").want(0)
			p.write(map[string]string{ledgerFile: strings.ReplaceAll(p.read(ledgerFile), "Unknown", "Pass")})
			p.run("adopt").want(0)
		}, rename: func(p actionsProject) { renameTransport(p, "nats / default", "stan / default") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newTwoDrivers(t, "")
			if c.before != nil {
				c.before(p)
			}
			if !strings.Contains(name, "inherited") {
				p.run("exec").want(0)
				p.run("record").want(0)
			}
			p.startBranching()
			p.branch("changes", p.withdrawNats)
			p.branch("renames", func() { c.rename(p) })
			p.eachWay(func(p actionsProject) {
				if resolved := p.run("ledger", "resolve"); c.named {
					resolved.want(1, c.row+" FR-2: ").without("removed on", "FR-22")
				} else {
					resolved.want(0, "Resolved")
				}
				p.wantIn(ledgerFile, "| "+c.row+" | Pass | Unknown |")
				p.wantIn(ledgerEvidence, "the message came back early")
				p.run("audit").want(0, "1 Unknown")
			})
		})
	}
}

// Git merges one of the two files by itself here, so only the other shows the renaming.
func TestAClaimFollowsARenamedRow(t *testing.T) {
	t.Parallel()
	for _, start := range []string{"unknown", "recorded"} {
		t.Run(start, func(t *testing.T) {
			t.Parallel()
			p := newTwoDrivers(t, "")
			if p.renew("kafka", ""); start == "recorded" {
				p.renew("nats", "old")
			}
			p.startBranching()
			p.branch("changes", func() { p.renew("nats", "new") })
			p.branch("renames", func() {
				p.label("nats", "Bus")
				p.run("ledger", "rename-row", "nats / default", "Bus").want(0)
			})
			p.eachWay(func(p actionsProject) {
				p.run("ledger", "resolve").want(0, "Resolved")
				p.run("audit", "--strict", "--complete").want(0, "4 earned")
			})
		})
	}
}

// mergeEvidenceCleanly joins both sides' lines, as git does where they lie far enough apart.
func (p actionsProject) mergeEvidenceCleanly() {
	type evidence struct {
		Version  int                        `json:"version"`
		Claims   []json.RawMessage          `json:"claims"`
		Attempts map[string]json.RawMessage `json:"attempts"`
	}
	var joined evidence
	var claims []json.RawMessage
	for _, commit := range []string{"HEAD", "MERGE_HEAD"} {
		joined.Claims = nil
		if err := json.Unmarshal([]byte(p.git("show", commit+":"+ledgerEvidence)), &joined); err != nil {
			p.t.Fatal(err)
		}
		for _, claim := range joined.Claims {
			if !slices.ContainsFunc(claims, func(known json.RawMessage) bool { return bytes.Equal(known, claim) }) {
				claims = append(claims, claim)
			}
		}
	}
	joined.Claims = claims
	data, _ := json.Marshal(joined)
	p.write(map[string]string{ledgerEvidence: string(data)})
	p.git("add", ledgerEvidence)
}

func TestBothNamesOfACellClashInEvidenceThatGitHasMerged(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, "")
	p.label("nats", "Zed")
	p.renew("kafka", "")
	p.startBranching()
	p.branch("changes", func() { p.renew("nats", "") })
	p.branch("renames", func() {
		p.replace("confrun.yaml", "row: Zed", "row: Bus")
		p.run("ledger", "rename-row", "Zed", "Bus").want(0)
		p.renew("nats", "")
		p.withdrawNats()
	})
	p.eachWay(func(p actionsProject) {
		p.mergeEvidenceCleanly()
		p.run("ledger", "resolve").want(1, "Bus FR-2: ", `"Unknown"`, `"Pass"`).without("FR-22")
		p.wantIn(ledgerEvidence, "the message came back early")
		p.run("audit").want(0, "3 earned", "1 Unknown")
	})
}

func TestAClaimDoesNotFollowToWhatMayBeAnotherTransport(t *testing.T) {
	t.Parallel()
	for _, why := range []string{"it only has the same place", "it fails here"} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			p := newTwoDrivers(t, "")
			p.run("exec", "--class", "requeue").want(0)
			p.run("record").want(0)
			p.startBranching()
			p.branch("changes", func() { p.renew("nats", "") })
			p.branch("renames", func() {
				if p.replace("confrun.yaml", natsKey, "  stan: {"); why == "it fails here" {
					p.run("ledger", "rename-row", "nats / default", "stan / default").want(0)
					p.fault("stan-delay", actionsFails)
					p.run("exec", "stan").want(1)
					return
				}
				p.replace(ledgerFile, "| nats / default | Pass | Unknown |\n", "")
				p.run("ledger", "prune").want(0)
				p.run("exec", "stan", "--class", "requeue").want(0)
				p.run("record", "stan").want(0)
			})
			p.conflict("merge changes")
			p.run("ledger", "resolve").want(1, `stan / default FR-2: "Unknown" on our side, and "Pass" on theirs`).without("FR-22")
			p.run("audit").want(0, "2 earned", "2 Unknown")
		})
	}
}

func TestANewRowSurvivesInThePlaceOfOneThatBothSidesRemoved(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, "")
	p.run("ledger", "add").want(0)
	p.startBranching()
	for name, transport := range map[string]string{"changes": "kafka", "renames": "stan"} {
		p.branch(name, func() {
			p.replace("confrun.yaml", natsKey, "  stan: {")
			p.replace(ledgerFile, "| nats / default | Unknown | Unknown |\n", "")
			p.run("exec", transport).want(0)
			p.run("record", transport).want(0)
		})
	}
	p.eachWay(func(p actionsProject) {
		p.run("ledger", "resolve").want(0, "Resolved")
		p.run("audit", "--strict", "--complete").want(0, "4 earned")
	})
}

func TestAChangeWithoutEvidenceIsNamedWhereItsRowMayHaveBeenReplaced(t *testing.T) {
	t.Parallel()
	p := newTwoDrivers(t, "")
	p.run("exec").want(0)
	p.run("record").want(0)
	p.startBranching()
	p.branch("changes", func() {
		p.replace(ledgerFile, "| nats / default | Pass | Pass |", "| nats / default | Pass | Unknown (dropped) |")
		p.run("ledger", "prune").want(0)
	})
	p.branch("renames", func() {
		p.replace("confrun.yaml", natsKey, "  stan: {")
		p.replace(ledgerFile, "| nats / default | Pass | Pass |\n", "")
		p.run("ledger", "prune").want(0)
		p.renew("stan", "")
	})
	p.eachWay(func(p actionsProject) {
		p.run("ledger", "resolve").want(1, "stan / default FR-2: ", "dropped").without("FR-22")
		p.run("audit").want(0, "3 earned", "1 Unknown")
	})
}
