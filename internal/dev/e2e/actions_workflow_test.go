package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const actionsWorkflow = ".github/workflows/conformance.yml"

// actionsAdopted gives a project that has a ledger and the starter workflow, with more lines in place of its job's options.
func actionsAdopted(t *testing.T, more string) actionsHost {
	t.Helper()
	t.Parallel()
	h := newActionsHost(newActionsProject(t, nil))
	h.run("init", "--workflow", "--uses", actionsCopy).want(0)
	h.run("ledger", "add").want(0)
	if call, _, _ := strings.Cut(h.read(actionsWorkflow), "    with:"); more != "" {
		h.write(map[string]string{actionsWorkflow: call + more})
	}
	actionsCommit(h.checkout)
	return h
}

func actionsWantRan(p actionsProject, want ...string) {
	p.t.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(p.ran()))); diff != "" {
		p.t.Fatalf("the units that ran (-want +got):\n%s", diff)
	}
}

func TestActionsWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "actionlint", "shellcheck")
	c := newCheckout(t, nil)
	c.copyIn(".github")
	// actionlint checks a call's inputs and secrets only against a workflow in the same repository.
	user := newActionsProject(t, nil)
	user.write(map[string]string{"confrun.yaml": actionsPythonConfig})
	user.run("init", "--workflow").want(0, "replace <owner>/<repository>", "--uses OWNER/REPOSITORY@REF")
	starter := user.read(actionsWorkflow)
	local := strings.Replace(starter, "<owner>/<repository>/"+actionsWorkflow+"@<ref>", "./"+actionsWorkflow, 1)
	call, options, _ := strings.Cut(local, "    with:")
	uncommented := call + "    with:" + regexp.MustCompile(`(?m)^(  +)# ([a-z ])`).ReplaceAllString(options, "$1$2")
	if local == starter || uncommented == local {
		t.Fatalf("the starter does not call the workflow, or shows no options:\n%s", starter)
	}
	measuring := newActionsProject(t, actionsPythonProject("3.12", "3.13"))
	measuring.run("init", "--workflow", "--uses", actionsCopy).want(0).without("<owner>")
	c.write(map[string]string{
		".github/workflows/starter.yml":  starter,
		".github/workflows/options.yml":  uncommented,
		".github/workflows/coverage.yml": strings.Replace(measuring.read(actionsWorkflow), "called/repository/"+actionsWorkflow+"@main", "./"+actionsWorkflow, 1),
	})

	lint := exec.CommandContext(t.Context(), "actionlint")
	lint.Dir = c.dir
	if out, err := lint.CombinedOutput(); err != nil {
		t.Fatalf("actionlint: %v\n%s", err, out)
	}
}

func TestActionsWorkflowTakesEveryInput(t *testing.T) {
	t.Parallel()
	h := newActionsHost(newActionsProject(t, map[string]string{
		"tests/confrun.yaml": actionsClasses + "stacks:\n  cloud: {requires: {env: [CLOUD_LOGIN]}}\ntransports:\n" +
			"  kafka: " + actionsTransport + "  $(left) out: " + actionsTransport +
			"  $(service) bus: " + strings.Replace(actionsTransport, "{", "{stack: cloud, ", 1),
		"tests/suite/run.sh": actionsSuite,
		".github/actions/confrun-setup/action.yml": `
runs:
  using: composite
  steps: [{shell: bash, run: 'echo "TOOLCHAIN=installed" >>"$GITHUB_ENV"'}]
`,
		actionsWorkflow: `
on: push
jobs:
  conformance:
    uses: called/repository/.github/workflows/conformance.yml@main
    with:
      name: nightly
      directory: tests
      select: |
        kafka '$(service) bus'
        --class delay
      shards: 1
      setup-action: true
      setup: echo "PREPARED=$TOOLCHAIN" >>"$GITHUB_ENV"
      exec-flags: --repeat 2
      merge-flags: --format json
      audit-flags: --complete
    secrets:
      env: "ABSENT=${{ secrets.ABSENT }}\r\n\r\n  CLOUD_LOGIN=${{ secrets.LOGIN }}\r\n"
`,
	}))
	h.run("ledger", "add", "--config", "tests/confrun.yaml").want(0)
	actionsCommit(h.checkout)
	h.fault("$(service) bus-delay", `[ "$PREPARED $CLOUD_LOGIN" = 'installed key=a b;$c' ] || `+actionsFails)
	// A cancel reaches only the runner's own child.
	h.fault("kafka-delay", `[ "$(cat "/proc/$(cut -d' ' -f4 /proc/$PPID/stat)/comm")" = act ] || failure='<failure message="a shell stands above confrun"/>'`)

	run := h.push("--secret", "LOGIN=key=a b;$c")
	run.want("exec kafka, $(service) bus", "success")
	run.want("gate: Merge and judge", "success", `"outcome": "passed"`)
	run.want("gate: Audit the ledger", "failure", "Unknown")
	run.want("gate", "failure")
	actionsWantRan(h.actionsProject, slices.Repeat([]string{"kafka/default/delay", "$(service) bus/default/delay"}, 2)...)
	if durations := (&checkout{t: t, dir: h.artifacts}).read("nightly.durations.1/durations.json"); !strings.Contains(durations, "kafka/default/delay") {
		t.Errorf("the durations are %q", durations)
	}
}

func TestActionsGateIsRedForALostJobUntilItIsRerun(t *testing.T) {
	h := actionsAdopted(t, "")
	run := h.push("--env", "STAND_IN_LOSE=*-nats-*")
	run.want("exec nats", "success")
	run.want("gate: Merge and judge", "failure", "nats/default/delay", "not-run", "4 passed, 2 with no result")
	run.want("gate", "failure")
	h.ran()

	// Either the offered command finishes the work,
	desk := h.job()
	desk.run("merge", h.artifacts).want(3)
	desk.tryDefer("nats/default", "FR-2").want(4)
	desk.run(actionsFinish(t, run.outputs["gate"])...).want(0, "6 passed")
	actionsWantRan(desk, "nats/default/requeue", "nats/default/delay")

	// or a re-run of that job does.
	run = h.push("--env", "GITHUB_RUN_ATTEMPT=2", h.onlyJob("nats"))
	run.want("gate", "success", "6 units: 6 passed", "audit passed")
	actionsWantRan(h.actionsProject, "nats/default/requeue", "nats/default/delay")
}

func TestActionsGateIsRedForAJobKilledMidUnit(t *testing.T) {
	h := actionsAdopted(t, "    with: {select: kafka nats --class delay}\n")
	h.fault("nats-delay", `echo "the last words"; until grep -q words "$CONFRUN_RESULTS/../output.log"; do sleep 0.01; done; kill -KILL $PPID; exec sleep 600`)
	run := h.push()
	run.want("exec nats: Run", "failure")
	run.want("exec nats: Tear down", "success", "removed 1 process")
	run.want("gate: Merge and judge", "failure", "abandoned", "1 passed, 1 with no result")
	run.want("gate", "failure")

	desk := h.job()
	desk.run("merge", h.artifacts).want(3)
	desk.run("logs", "nats/default/delay").want(0, "the last words")
	desk.tryDefer("nats/default", "FR-2").want(4)
	desk.run(actionsFinish(t, run.outputs["gate"])...).want(0, "2 passed")
	actionsWantRan(desk, "nats/default/delay")
}

func TestActionsRerunThatPassesIsFlaky(t *testing.T) {
	h := actionsAdopted(t, "    with: {select: nats, setup: echo using $BROKER_PASSWORD}\n    secrets: {env: BROKER_PASSWORD=correct-horse}\n")
	h.fault("nats-delay", `failure="<failure message=\"cannot log in with $BROKER_PASSWORD\"/>"`)
	run := h.push()
	run.want("exec nats: Set up", "success", "using ***")
	run.want("gate", "failure", "cannot log in with")
	records, _ := filepath.Glob(filepath.Join(h.artifacts, "*/attempts/*/*"))
	if len(records) == 0 {
		t.Fatal("no record was uploaded")
	}
	for _, record := range records {
		if strings.Contains((&checkout{t: t}).read(record), "correct-horse") {
			t.Errorf("the secret is in %s, which the gate quotes and cannot mask", record)
		}
	}

	h.fault("nats-delay", "")
	run = h.push("--env", "GITHUB_RUN_ATTEMPT=2")
	run.want("exec nats: Run", "failure", "FR-2 is flaky")
	run.want("gate: Merge and judge", "failure", "FR-2 is flaky")
}

func TestActionsGateIsRedWhenARerunFailsAndLosesItsRecords(t *testing.T) {
	h := actionsAdopted(t, "    with: {select: nats}\n")
	earlier := h.job()
	earlier.run("exec", "nats").want(0)
	if out, err := exec.CommandContext(t.Context(), "cp", "-R", filepath.Join(earlier.dir, ".confrun"), filepath.Join(h.artifacts, "conformance.confrun-1.1")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	h.fault("nats-delay", actionsFails)
	run := h.push("--env", "GITHUB_RUN_ATTEMPT=2", "--env", "STAND_IN_LOSE=*-nats-*")
	run.want("gate: Merge and judge", "success")
	run.want("gate", "failure", "A test job did not succeed")
}

func TestActionsGateIsRedWhenPlanningFails(t *testing.T) {
	run := actionsAdopted(t, "    with: {select: kafak}\n").push()
	run.want("plan", "failure", `"kafka"`)
	run.want("gate", "failure", "the plan job did not succeed")
}

func TestActionsMalformedSecretIsRefusedUnprinted(t *testing.T) {
	h := actionsAdopted(t, "    with: {select: nats}\n    secrets: {env: \"KEY=first\\n-----second half\"}\n")
	run := h.push()
	run.want("exec nats", "failure", "Line 2 of the secret env is not NAME=value")
	run.want("gate", "failure", "2 with no result")
	if strings.Contains(run.log, "second half") {
		t.Errorf("the secret was printed:\n%s", run.log)
	}
	actionsWantRan(h.actionsProject)
}
