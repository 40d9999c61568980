package e2e

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
)

var (
	exampleClasses      = []string{"requeue", "reject", "delay", "no-channel"}
	exampleEmbeddedRows = []string{"kafka/Classic", "kafka/PartitionKey", "kafka/Consumer", "nats/default", "pubsub/default"}
	exampleRows         = append([]string{
		"rabbitmq/Classic", "rabbitmq/Quorum", "redis/default", "redis/Valkey", "mqtt/default", "postgres/default",
		"pulsar/default", "rocketmq/default", "sqs/default",
	}, exampleEmbeddedRows...)
)

// newExampleCheckout copies the example suite, so that no test touches this repository's records.
func newExampleCheckout(t *testing.T) *checkout {
	t.Helper()
	c := newCheckout(t, nil)
	c.copyIn("confrun.yaml", "compose/stacks", "examples", "scripts/local-images.env")
	return c
}

// useExampleImages points the recipes at the stand-in images, and waits for the test's turn to start them.
func useExampleImages(c *checkout) {
	c.t.Helper()
	for pair := range strings.FieldsSeq(c.read("scripts/local-images.env")) {
		_, image, _ := strings.Cut(pair, "=")
		testenv.NeedDocker(c.t, image)
		c.env = append(c.env, pair)
	}
	c.t.Cleanup(testenv.TakeTurnAtBrokers())
}

// wantExampleFindings checks that each row ran all eleven behaviours, and that just these failed.
func wantExampleFindings(r result, rows []string, failed ...string) {
	r.t.Helper()
	if got, want := len(r.units()), len(rows)*len(exampleClasses); got != want {
		r.t.Fatalf("got %d units, want %d from %v", got, want, r)
	}
	for _, row := range rows {
		behaviours := 0
		for _, class := range exampleClasses {
			unit := r.unit(row + "/" + class)
			for behaviour, finding := range unit.Behaviours {
				behaviours++
				want := "passed"
				if slices.Contains(failed, behaviour) {
					want = "failed"
				}
				if finding != want {
					r.t.Errorf("%s %s is %s, want %s; %s %s", unit.ID, behaviour, finding, want, unit.Cause, unit.Detail)
				}
			}
		}
		if behaviours != 11 {
			r.t.Errorf("%s has %d behaviours, want 11", row, behaviours)
		}
	}
	code := 0
	if len(failed) > 0 {
		code = 1
	}
	r.want(code)
}

func TestExamplePassesOnEmbeddedBrokersWithNoEngine(t *testing.T) {
	c := newExampleCheckout(t)
	c.env = []string{"DOCKER_HOST=unix://" + filepath.Join(t.TempDir(), "none.sock")}
	r := c.run("exec", "--embedded", "--format", "json")
	wantExampleFindings(r, exampleEmbeddedRows)
	r.want(0, "rabbitmq", "redis", "mqtt", "postgres")
}

func TestExamplePassesOnRealBrokersAndLeavesNothing(t *testing.T) {
	c := newExampleCheckout(t)
	useExampleImages(c)
	// Other packages' tests keep the cores busy, and a broker's speed is not what this test is about.
	c.replace("examples/conformance/limits.go", "zeroDelayLimit = 5 *", "zeroDelayLimit = 20 *")
	stopWatching := watchExampleStacks(c)
	r := c.run("exec", "--format", "json")
	seen := stopWatching()
	wantExampleFindings(r, exampleRows)
	c.run("status").want(0, "redis / Valkey: confrun-local/valkey@", "redis / default: confrun-local/redis@")

	if len(seen) == 0 {
		t.Fatal("saw no container of this run, so cannot tell whether any was left")
	}
	for _, list := range [][]string{{"ps", "-a", "--no-trunc"}, {"network", "ls"}, {"volume", "ls"}} {
		all, err := exec.CommandContext(t.Context(), "docker", list...).Output()
		if err != nil {
			t.Fatal(err)
		}
		for name := range strings.FieldsSeq(string(all)) {
			if seen[name] {
				t.Errorf("docker %s still lists %s", strings.Join(list, " "), name)
			}
		}
	}
}

// watchExampleStacks gathers the checkout's containers with their networks and volumes, since an
// anonymous volume has no label to find it by afterwards.
func watchExampleStacks(c *checkout) (stop func() map[string]bool) {
	root, err := filepath.EvalSymlinks(c.dir)
	if err != nil {
		c.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(c.t.Context())
	seen := map[string]bool{}
	look := func() {
		listed, _ := exec.CommandContext(c.t.Context(), "docker", "ps", "-a", "--no-trunc",
			"--filter", "label=confrun.root="+root, "--format", "{{.ID}} {{.Networks}} {{.Mounts}}").Output()
		for name := range strings.FieldsSeq(strings.ReplaceAll(string(listed), ",", " ")) {
			seen[name] = true
		}
	}
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
			look()
		}
	})
	return func() map[string]bool {
		cancel()
		watcher.Wait()
		look()
		return seen
	}
}

func TestExampleWithBrokenAdapterFailsJustTheMatchingBehaviours(t *testing.T) {
	c := newExampleCheckout(t)
	c.env = []string{"GIVE_UP_AFTER=4s"}
	c.replace("examples/nats/subscription.go", "d.msg.NakWithDelay(delay)", "d.msg.Nak()")
	c.replace("examples/messaging/reject.go", "return r.DeadLetter\n", "return \"\"\n")
	r := c.run("exec", "nats", "--embedded", "--format", "json")
	wantExampleFindings(r, []string{"nats/default"}, "FR-2", "FR-4", "FR-6", "FR-17", "FR-8")
}

func TestExampleWithStubbedDeadLetterReaderCannotBeDeferred(t *testing.T) {
	c := newExampleCheckout(t)
	c.env = []string{"GIVE_UP_AFTER=500ms"}
	c.replace("examples/conformance/reader.go",
		`return f.read("the dead-letter queue", f.channel.Route.DeadLetter)`,
		`return &reader{name: "the dead-letter queue", topic: f.channel.Route.DeadLetter}`)
	// FR-5 is left out: it would wait long for the stub to show that the queue is empty.
	r := c.run("exec", "nats", "--embedded", "--behaviour", "FR-4", "--retries", "0", "--format", "json").want(3)
	if unit := r.unit("nats/default/reject"); unit.Cause != "control-failed" || unit.Behaviours["FR-4"] != "unproven" {
		t.Fatalf("want control-failed and FR-4 unproven from %v", r)
	}
	c.tryDefer("nats/default", "FR-4").want(4, "control")
	if ledger := c.read("conformance-status.md"); ledger != "" {
		t.Fatalf("the refusal wrote a ledger:\n%s", ledger)
	}
}

func TestExampleControlsNoticeASiblingsProtocolAndAMissingScheduler(t *testing.T) {
	c := newExampleCheckout(t)
	c.replace("examples/kafka/kafka_test.go", "ConsumerProtocol: true", "ConsumerProtocol: false")
	c.replace("examples/conformance/fixture.go", ", Scheduler: scheduler", "")
	want := map[string]string{
		"kafka/Consumer/no-channel": "control-failed",
		"kafka/Classic/delay":       "control-failed",
		"kafka/Classic/no-channel":  "",
	}
	args := []string{"exec", "--embedded", "--retries", "0", "--format", "json"}
	for id := range want {
		args = append(args, "--unit", id)
	}
	r := c.run(args...).want(3, "GroupUsesConsumerProtocol", "SchedulerWired")
	for id, cause := range want {
		if r.unit(id).Cause != cause {
			t.Fatalf("want the cause %q for %s from %v", cause, id, r)
		}
	}
}

func TestExampleMutantsAreAllKilled(t *testing.T) {
	c := newExampleCheckout(t)
	c.env = []string{"GIVE_UP_AFTER=3s"}
	r := c.run("prove", "--embedded", "--format", "json").want(0)
	var document struct {
		Units []struct {
			Behaviour, Fate string
			AlsoBroke       []string `json:"also_broke"`
		}
	}
	if err := json.Unmarshal([]byte(r.stdout), &document); err != nil {
		t.Fatalf("%v in %v", err, r)
	}
	killed := map[string]bool{}
	for _, mutant := range document.Units {
		if mutant.Fate == "killed" && len(mutant.AlsoBroke) == 0 {
			killed[mutant.Behaviour] = true
		}
	}
	if len(killed) != 11 {
		t.Fatalf("want each of 11 behaviours to kill a mutant that breaks no other, from %v", r)
	}
}

func TestAnEditToTheExampleAffectsOnlyWhatItCanReach(t *testing.T) {
	t.Parallel()
	c := newExampleCheckout(t)
	actionsCommit(c)
	c.run("down").want(0) // which makes the store, and so keeps the toolchain's answers
	c.wantAffected(map[string]string{
		"echo more >>examples/README.md":                            "",
		"echo // >>examples/redis/gateway.go":                       "redis",
		"echo '#' >>compose/stacks/nats.yaml":                       "nats",
		"for f in examples/conformance/*.go; do echo // >>$f; done": "kafka rabbitmq nats redis mqtt postgres pulsar rocketmq sqs pubsub",
	})
}
