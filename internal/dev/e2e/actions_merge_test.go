package e2e

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var actionsUnits = []string{
	"kafka/default/delay", "kafka/default/requeue", "nats/default/delay",
	"nats/default/requeue", "redis/default/delay", "redis/default/requeue",
}

func TestActionsShardsCoverThePlanExactlyOnce(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, nil)
	for _, count := range []int{1, 4, len(actionsUnits)} {
		var ran, stores []string
		for index := range count {
			job := p.job()
			if index == 0 { // what one machine has seen must not change its split
				job.fault("redis-delay", "sleep 0.2")
				job.run("exec", "redis").want(0)
				job.ran()
			}
			job.run("exec", "--shard", fmt.Sprintf("%d/%d", index+1, count)).want(0)
			share := job.ran()
			if len(share) == 0 {
				t.Errorf("shard %d/%d is empty", index+1, count)
			}
			ran, stores = append(ran, share...), append(stores, job.dir)
		}
		if diff := cmp.Diff(actionsUnits, slices.Sorted(slices.Values(ran))); diff != "" {
			t.Errorf("%d shards (-want +ran):\n%s", count, diff)
		}
		p.job().run(append([]string{"merge"}, stores...)...).want(0, "6 passed")
	}
	for _, shard := range []string{"0/2", "3/2", "2", "a/b"} {
		p.run("exec", "--shard", shard).want(2, "I/N")
	}
	actionsWantRan(p)
}

type actionsEntry struct {
	Name, Artifact, Job string
	Minutes             int `json:"timeout_minutes"`
}

func actionsMatrix(p actionsProject, flags ...string) []actionsEntry {
	p.t.Helper()
	planned := p.run(append([]string{"plan", "--format", "github"}, flags...)...).want(0)
	outputs := regexp.MustCompile(`^matrix=(.*)\ncount=(\d+)\n$`).FindStringSubmatch(planned.stdout)
	var matrix struct{ Include []actionsEntry }
	if outputs == nil || json.Unmarshal([]byte(outputs[1]), &matrix) != nil || outputs[2] != strconv.Itoa(len(matrix.Include)) {
		p.t.Fatalf("want a matrix and its count from %v", planned)
	}
	return matrix.Include
}

func TestActionsMatrixKeepsToTheLimits(t *testing.T) {
	t.Parallel()
	config := actionsClasses + "timeout: 30m\ntransports:\n"
	for i := range 150 {
		config += fmt.Sprintf("  'bus: <%d>': %s  'bus| \"%d\"': %s", i, actionsTransport, i, actionsTransport)
	}
	p := newActionsProject(t, map[string]string{"confrun.yaml": config})
	for _, flags := range [][]string{nil, {"--shards", "1000"}} {
		matrix, taken := actionsMatrix(p, flags...), map[string]bool{}
		if len(matrix) != 256 {
			t.Errorf("%v gives %d jobs", flags, len(matrix))
		}
		for _, entry := range matrix {
			if name := strings.ToLower(entry.Artifact); taken[name] || !regexp.MustCompile(`^confrun-[\w-]+$`).MatchString(name) {
				t.Fatalf("the artifact name %q is taken or illegal", name)
			}
			taken[strings.ToLower(entry.Artifact)] = true
			if entry.Minutes <= 30 {
				t.Fatalf("%s gets %d minutes, and a unit's budget is 30", entry.Name, entry.Minutes)
			}
		}
	}
}

func TestActionsMatrixOfWhatHasNoResult(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, nil)
	p.fault("nats-delay", actionsFails)
	p.run("exec", "kafka", "nats").want(1)
	p.run("exec", "--unit", "redis/default/requeue").want(0)
	p.ran()
	for _, entry := range actionsMatrix(p, "--resume") {
		p.run("exec", "--matrix-job", entry.Job).want(0)
	}
	actionsWantRan(p, "redis/default/delay")
	if left := actionsMatrix(p, "--resume"); len(left) != 0 {
		t.Errorf("still planned: %v", left)
	}
}

func TestActionsResumeKeepsAUnitInItsShard(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, nil)
	p.run("exec", "--shard", "1/2").want(0)
	var planned struct{ Units []struct{ Shard int } }
	r := p.run("plan", "--resume", "--shards", "2", "--format", "json").want(0)
	if err := json.Unmarshal([]byte(r.stdout), &planned); err != nil || len(planned.Units) < 2 {
		t.Fatalf("%v in %v", err, r)
	}
	for _, unit := range planned.Units {
		if unit.Shard != 2 {
			t.Fatalf("want only shard 2 in %v", r)
		}
	}
}

func TestActionsMergeNarrowsOnlyBeyondDoubt(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, nil)
	job := p.job()
	job.run("exec", "nats").want(0)
	p.run("merge", job.dir, "nats").want(0, "only nats is judged", "2 passed")
	p.job().run("merge", "never-downloaded", "nats").want(3, "2 with no result")
	p.run("merge", "nats").want(3, "every transport is judged")
	p.run("merge", job.dir, "confrun.yaml", "nats").want(3, "every transport is judged")
	p.write(map[string]string{"kafka/confrun-store": "version 1\n"})
	p.run("merge", "kafka", "nats").want(3, "every transport is judged", "4 with no result")
}

func TestActionsMergeIsAUnion(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, nil)
	first, second, third := p.job(), p.job(), p.job()
	first.fault("kafka-delay", actionsFails)
	first.run("exec", "kafka").want(1)
	second.fault("nats-delay", actionsTimesOut)
	second.run("exec", "nats").want(3)
	third.run("exec", "--unit", "kafka/default/delay").want(0)

	a, b, c := first.dir, second.dir, third.dir
	var documents []string
	for _, merges := range [][][]string{{{a, b, c}}, {{c, b, a}}, {{b, b}, {c}, {a, c}, {a, b, c}}} {
		gate := p.job()
		var merged result
		for _, dirs := range merges {
			merged = gate.run(append([]string{"merge", "--format", "json"}, dirs...)...)
		}
		merged.want(1)
		got := map[string]string{}
		for _, unit := range merged.units() {
			got[unit.ID] = strings.TrimSpace(unit.Outcome + " " + unit.Cause)
		}
		if diff := cmp.Diff(map[string]string{
			"kafka/default/requeue": "passed", "kafka/default/delay": "failed",
			"nats/default/requeue": "passed", "nats/default/delay": "inconclusive timed-out",
			"redis/default/requeue": "inconclusive not-run", "redis/default/delay": "inconclusive not-run",
		}, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		if finding := merged.unit("kafka/default/delay").Behaviours["FR-2"]; finding != "flaky" {
			t.Errorf("a pass in one job and a failure in another is %s", finding)
		}
		if changed := gate.git("status", "--porcelain") + first.git("status", "--porcelain"); changed != "" {
			t.Errorf("a job or the gate wrote outside .confrun:\n%s", changed)
		}
		documents = append(documents, merged.stdout)
	}
	if len(slices.Compact(documents)) != 1 {
		t.Errorf("order or repetition changed the result:\n%s", strings.Join(documents, "\n"))
	}
}

func TestActionsRecordsOfOtherSourcesDoNotCount(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, nil)
	old := p.job()
	old.fault("nats-delay", actionsFails)
	old.run("exec").want(1)

	p.git("commit", "-qm", "no file changes", "--allow-empty")
	p.job().run("merge", old.dir).want(1, "5 passed, 1 failed")

	p.write(map[string]string{"suite/gateway.txt": "a fix\n"})
	actionsCommit(p.checkout)
	p.run("merge", old.dir).want(3, "6 with no result", "other sources")
	p.tryDefer("nats/default", "FR-2").want(4)
	current := p.job()
	current.run("exec").want(0)
	p.run("merge", old.dir, current.dir).want(0, "6 passed")
}

func TestActionsMergeOfNothingIsNoResult(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, nil)
	p.run("merge", t.TempDir()).want(3, "6 with no result")
	p.run("merge", filepath.Join(t.TempDir(), "never-downloaded")).want(3, "6 with no result")
}

func TestActionsCancelFinishesTheRecord(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, nil)
	job := p.job()
	summary := job.underActions()
	job.fault("nats-delay", `trap '' INT QUIT TERM; : >"$FAULTS/started"; sleep 600`)
	step := job.start("exec", "--unit", "nats/default/delay")
	eventually(t, "the unit starts", func() bool { return slices.Contains(actionsNames(job.faults), "started") })
	cancelled := time.Now()
	step.signal(os.Interrupt)
	step.wait().want(130)
	t.Logf("confrun ended %v after the signal", time.Since(cancelled))

	if cause := p.run("merge", job.dir, "--format", "json").want(3).unit("nats/default/delay").Cause; cause != "interrupted" {
		t.Errorf("the cause is %q", cause)
	}
	p.tryDefer("nats/default", "FR-2").want(4)
	if !strings.Contains(summary(), "interrupted") {
		t.Errorf("the summary is %q", summary())
	}
}

func actionsNames(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestActionsJUnitGivesANonResultAsAnError(t *testing.T) {
	t.Parallel()
	p := newActionsProject(t, nil)
	const message = `expected <a href="x"> & ]]> got nothing`
	p.failWith("kafka-delay", message)
	p.fault("nats-delay", actionsTimesOut)
	p.fault("nats-requeue", `failure='<skipped/>'; trap 'exit 0' EXIT`)
	p.fault("redis-delay", "kill -KILL $$")
	ran := filepath.Join(t.TempDir(), "new folder", "exec.xml")
	p.run("exec", "--unit", "kafka/default/requeue", "--unit", "kafka/default/delay",
		"--unit", "nats/default/requeue", "--unit", "nats/default/delay", "--unit", "redis/default/delay", "--junit", ran).want(1)
	merged := filepath.Join(t.TempDir(), "merge.xml")
	p.job().run("merge", p.dir, "--junit", merged).want(1)

	want := map[string]string{
		"kafka/default/requeue FR-22": "",
		"kafka/default/delay FR-2":    "failure failed",
		"nats/default/requeue FR-22":  "error unproven",
		"nats/default/delay FR-2":     "error timed-out",
		"redis/default/delay FR-2":    "error crashed",
	}
	for _, path := range []string{ran, merged} {
		if path == merged {
			want["redis/default/requeue FR-22"] = "error not-run"
		}
		var report struct {
			Tests  int `xml:"tests,attr"`
			Errors int `xml:"errors,attr"`
			Cases  []struct {
				Class    string `xml:"classname,attr"`
				Name     string `xml:"name,attr"`
				Problems []struct {
					XMLName xml.Name
					Type    string `xml:"type,attr"`
					Text    string `xml:",chardata"`
				} `xml:",any"`
			} `xml:"testsuite>testcase"`
		}
		if err := xml.Unmarshal([]byte((&checkout{t: t}).read(path)), &report); err != nil {
			t.Fatal(err)
		}
		got := map[string]string{}
		for _, c := range report.Cases {
			got[c.Class+" "+c.Name] = ""
			for _, problem := range c.Problems {
				got[c.Class+" "+c.Name] += problem.XMLName.Local + " " + problem.Type
				if problem.XMLName.Local == "failure" && !strings.Contains(problem.Text, message) {
					t.Errorf("the failure reads %q", problem.Text)
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || report.Tests != len(want) || report.Errors != len(want)-2 {
			t.Errorf("%s counts %d tests and %d errors (-want +got):\n%s", filepath.Base(path), report.Tests, report.Errors, diff)
		}
	}
}
