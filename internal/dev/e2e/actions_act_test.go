package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// act probes the network whatever it is told, and fetches any action that has no stand-in. Here it has no network.
// Nor has it a terminal to give to steps: Actions gives none, and act can lose what a failing step wrote to one.
var actionsOffline = []string{"unshare", "--map-root-user", "--net", "--mount", "sh", "-c", `mount --bind /dev/null /dev/ptmx && exec "$@"`, "sh"}

// actionsCopy is the copy of confrun that the tests' workflows call. act is given a folder for it.
const actionsCopy = "called/repository@main"

// actionsHost runs a project's workflow with act, each job in a fresh clone. Artifacts and the cache outlive a run, as
// they do when failed jobs are re-run.
type actionsHost struct {
	actionsProject
	artifacts, cache string
}

func newActionsHost(p actionsProject) actionsHost {
	p.t.Helper()
	testenv.NeedTool(p.t, "act", "unshare")
	if exec.CommandContext(p.t.Context(), actionsOffline[0], append(actionsOffline[1:], "true")...).Run() != nil {
		testenv.Missing(p.t, "leave to make network and mount namespaces")
	}
	return actionsHost{p, p.t.TempDir(), p.t.TempDir()}
}

// actionsCalled gives a repository that holds the reusable workflow. act lacks the two values by which
// a called workflow knows its own commit, so they are filled in.
func actionsCalled(t *testing.T) string {
	t.Helper()
	const path = ".github/workflows/conformance.yml"
	workflow := (&checkout{t: t, dir: testenv.Root()}).read(path)
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{path: strings.NewReplacer(
		"${{ job.workflow_repository }}", "called/repository", "${{ job.workflow_sha }}", "called-commit",
	).Replace(workflow)})
	return dir
}

// push runs the workflows. flags go to act.
func (h actionsHost) push(flags ...string) actionsRun {
	h.t.Helper()
	return h.on("push", `{"ref": "refs/heads/trunk", "repository": {"default_branch": "trunk"}}`, flags...)
}

func (h actionsHost) on(event, payload string, flags ...string) actionsRun {
	h.t.Helper()
	scratch := h.t.TempDir()
	testenv.WriteFiles(h.t, scratch, map[string]string{"event.json": payload})
	args := slices.Concat(actionsOffline[1:], []string{
		"act", event, "--eventpath", filepath.Join(scratch, "event.json"), "--json", "--platform", "ubuntu-latest=-self-hosted", "--no-skip-checkout", "--no-cache-server",
		"--container-daemon-socket", "-", "--action-cache-path", scratch, "--secret", "GITHUB_TOKEN=unused-token",
		"--local-repository", actionsCopy + "=" + actionsCalled(h.t),
	}, flags)
	for _, action := range strings.Fields("checkout@v7 cache@v5 setup-go@v7 setup-python@v7 setup-node@v6 upload-artifact@v7 download-artifact@v8") {
		name, _, _ := strings.Cut(action, "@")
		args = append(args, "--local-repository", "actions/"+action+"="+filepath.Join(testenv.Root(), "internal/dev/e2e/testdata/actions", name))
	}
	command := exec.CommandContext(h.t.Context(), actionsOffline[0], args...)
	command.Dir = h.dir
	command.Env = slices.Concat(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "GITHUB_") || strings.HasPrefix(pair, "RUNNER_")
	}), h.env, []string{
		"ACT_DISABLE_VERSION_CHECK=1", "DOCKER_HOST=unix://" + filepath.Join(scratch, "no-engine"),
		"STAND_IN_PROJECT=" + h.dir, "STAND_IN_CONFRUN=" + testenv.Root(), "STAND_IN_ARTIFACTS=" + h.artifacts, "STAND_IN_CACHE=" + h.cache,
	})
	out, err := command.CombinedOutput()
	if command.ProcessState == nil {
		h.t.Fatal(err)
	}
	return actionsReadRun(h.t, string(out))
}

// onlyJob gives the flag with which act runs just one job of the matrix. It knows a value by how Go prints it.
func (h actionsHost) onlyJob(name string) string {
	h.t.Helper()
	line, _, _ := strings.Cut(h.run("plan", "--format", "github").want(0).stdout, "\n")
	var matrix struct{ Include []map[string]any }
	if err := json.Unmarshal([]byte(strings.TrimPrefix(line, "matrix=")), &matrix); err != nil {
		h.t.Fatal(err)
	}
	at := slices.IndexFunc(matrix.Include, func(job map[string]any) bool { return job["name"] == name })
	return fmt.Sprint("--matrix=part:", matrix.Include[at])
}

// actionsRun is what act logged. Jobs go by their id, and those of the matrix as "exec NAME" or "exec NAME VERSION".
type actionsRun struct {
	t       *testing.T
	log     string
	results map[string]string // of jobs, and of steps as "JOB: STEP"
	outputs map[string]string
}

func actionsReadRun(t *testing.T, lines string) actionsRun {
	run := actionsRun{t: t, results: map[string]string{}, outputs: map[string]string{}}
	for line := range strings.Lines(lines) {
		var entry struct {
			Msg, JobID, JobResult, Step, StepResult string
			StepID                                  []string
			Matrix                                  struct{ Part, Version struct{ Name string } }
		}
		if json.Unmarshal([]byte(line), &entry) != nil {
			entry.Msg = line
		}
		job := strings.TrimSpace(entry.JobID + " " + entry.Matrix.Part.Name + " " + entry.Matrix.Version.Name)
		text := strings.TrimRight(entry.Msg, "\r\n") + "\n"
		run.log += fmt.Sprintf("[%s] %s", job, text)
		run.outputs[job] += text
		if entry.JobResult != "" {
			run.results[job] = entry.JobResult
		}
		if entry.StepResult != "" && len(entry.StepID) == 1 && run.results[job+": "+entry.Step] != "failure" {
			run.results[job+": "+entry.Step] = entry.StepResult
		}
	}
	return run
}

// want checks how a job or a step ended, and that the job printed each text.
func (r actionsRun) want(jobOrStep, result string, texts ...string) {
	r.t.Helper()
	if got := r.results[jobOrStep]; got != result {
		r.t.Fatalf("%s ended as %q, want %q, in\n%s", jobOrStep, got, result, r.log)
	}
	job, _, _ := strings.Cut(jobOrStep, ": ")
	for _, text := range texts {
		if !strings.Contains(r.outputs[job], text) {
			r.t.Fatalf("want %q from %s in\n%s", text, job, r.log)
		}
	}
}
