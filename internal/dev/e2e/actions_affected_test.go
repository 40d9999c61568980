package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func actionsTwoDrivers(t *testing.T, options string) actionsHost {
	t.Helper()
	t.Parallel()
	h := newActionsHost(newTwoDrivers(t, ""))
	h.run("ledger", "add").want(0)
	h.write(map[string]string{actionsWorkflow: `
on: [push, pull_request]
jobs:
  conformance:
    uses: called/repository/.github/workflows/conformance.yml@main
` + options})
	actionsCommit(h.checkout)
	return h
}

func TestActionsPullRequestRunsOnlyWhatItAffects(t *testing.T) {
	h := actionsTwoDrivers(t, `    with: {affected: true, record: pull-request, setup-all-jobs: true, setup: echo "set up $GITHUB_JOB"}
    secrets: {confrun-token: reads-the-copy}
`)
	pull := `{"number": 1, "repository": {"default_branch": "trunk"}, "pull_request": {"base": {"sha": "` + strings.TrimSpace(h.git("rev-parse", "HEAD")) + `"}}}`
	h.write(map[string]string{"kafka/README.md": "prose"})
	actionsCommit(h.checkout)
	run := h.on("pull_request", pull, "--env", "STAND_IN_PRIVATE_TOKEN=reads-the-copy")
	run.want("plan: Build confrun", "success", "set up plan")
	run.want("gate", "success", "set up gate", "0 units; 4 left out")
	actionsWantRan(h.actionsProject)

	h.write(map[string]string{"nats/driver": "new"})
	actionsCommit(h.checkout)
	h.artifacts = t.TempDir()
	run = h.on("pull_request", pull)
	run.want("gate", "success", "2 units: 2 passed; 2 left out")
	actionsWantRan(h.actionsProject, "nats/default/requeue", "nats/default/delay")
	if run.results["plan: Build confrun"] == "success" || run.results["propose"] == "success" {
		t.Errorf("confrun was built again, or a pull request was answered with another:\n%s", run.log)
	}
	h.git("apply", filepath.Join(h.artifacts, "conformance.ledger.1", "ledger.patch"))
	h.run("audit", "--strict").want(0, "2 earned")
}

func TestActionsProposesTheLedgerAndUploadsNoSecret(t *testing.T) {
	h := actionsTwoDrivers(t, `    with: {select: nats, affected: true, record: pull-request, setup-all-jobs: true, setup: "echo '*' >>.git/info/exclude"}
    secrets: {env: LOGIN=correct-horse}
`)
	// The first record writes the evidence as a new file, which a set-up such as init's has git ignore.
	h.git("rm", "-q", "--ignore-unmatch", "*.evidence.json")
	h.git("commit", "-qm", "no evidence yet", "--allow-empty")
	h.fault("nats-delay", `echo "logging in as $LOGIN"`)
	testenv.WriteFiles(t, h.faults, map[string]string{"bin/gh": "#!/bin/sh\necho \"$@\" >>\"$FAULTS/gh\"; [ $2 != list ] || echo 0\n"})
	h.env = append(h.env, "PATH="+filepath.Join(h.faults, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	h.push().want("propose", "success")
	if calls := (&checkout{t: t, dir: h.faults}).read("gh"); !strings.Contains(calls, "pr create --head confrun/conformance --base trunk") {
		t.Errorf("gh was called with %q", calls)
	}
	h.git("merge", "-q", "--ff-only", "confrun/conformance")
	h.run("audit", "--strict").want(0, "2 earned")
	h.run("merge", h.artifacts, "--unit", "nats/default/delay").want(0)
	h.run("logs", "nats/default/delay").want(0, "logging in as ***")
}

func TestActionsRecordsNothingAfterAJobThatFailed(t *testing.T) {
	h := actionsTwoDrivers(t, "    with: {record: patch}\n")
	h.fault("nats-delay", actionsTimesOut)
	h.push().want("gate", "failure")
	if patches, _ := filepath.Glob(filepath.Join(h.artifacts, "*.ledger.*")); patches != nil {
		t.Errorf("got %q", patches)
	}
}
