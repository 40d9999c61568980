package sources

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/plan"
)

// edit changes one key in the sample config that has them all.
type edit struct{ old, new string }

// notSources is the short list of keys that cannot change what an attempt shows. Every other key is a source.
var notSources = map[string]edit{
	// Where confrun writes, and what it calls things.
	"ledger": {"docs/status.md", "status.md"}, "durations": {"ci/durations", "durations"}, "configuration.row": {"KIP-848", "New"},
	"behaviour.title":   {"comes back", "returns"},
	"quarantined.issue": {"#412", "#413"}, "quarantined.reason": {"a newer broker", "more time"},
	// Limits: an attempt that meets one is no result.
	"timeout": {"7m", "8m"}, "class.timeout": {"timeout: 5m", "timeout: 9m"}, "transport.timeout": {"6m", "9m"},
	"build-timeout": {"3m", "4m"}, "log-limit": {"1.5MiB", "2MiB"}, "stack.ready-timeout": {"1m", "2m"}, "requires.timeout": {"5s", "6s"},
	// Rules that are applied afresh each time that attempts are judged or shown.
	"policy.sign-off": {"broker-team", "other-team"}, "policy.real-broker": {"real-broker: true", "real-broker: false"},
	"policy.pass-after": {"pass-after: 2", "pass-after: 3"}, "policy.flaky-clears-after": {"clears-after: 3", "clears-after: 4"},
	"policy.after-change": {"--all", "--some"}, "behaviour.bound": {"30s", "31s"}, "stack.secrets": {"ASB_KEY", "OTHER_KEY"},
	// What prove tries.
	"behaviour.mutants": {"a.patch", "c.patch"}, "mutant.patch": {"b.patch", "c.patch"}, "mutant.on": {"KAFKA/consumer", "kafka/Hubs"},
	// It only moves ports, as --isolate does, and a test that misses the move is no result.
	"stack.isolate": {"isolate: true", "isolate: false"},
}

var sourceKeys = map[string]edit{
	"harness-errors": {"not implemented", "unfinished"},
	"class.controls": {"SchedulerWired", "Wired"}, "class.restarts-broker": {"restarts-broker: true", "restarts-broker: false"},
	"behaviour.test": {"Nack twice", "Nack"}, "behaviour.count": {"count: 2", "count: 3"},

	"stack.compose": {"[./compose/kafka.yaml]", "[compose/kafka.yaml, compose/a.yaml]"}, "stack.services": {"services: [kafka]", "services: [kafka, proxy]"},
	"stack.jobs": {"[topics]", "[users]"}, "stack.profiles": {"[test]", "[ci]"}, "stack.parallel": {"parallel: 4", "parallel: 2"},
	"stack.process": {`process: ["{{scratch}}/fake"`, `process: ["{{scratch}}/fake", -v`}, "stack.build": {"go, build", "go, build, -race"},
	"stack.dir": {"dir: fake", "dir: other"}, "stack.env": {"BROKERS:", "SERVERS:"},
	"stack.fresh": {"fresh: true", "fresh: false"}, "stack.emulator": {"emulator: true", "emulator: false"},
	"step.restart": {"restart: proxy", "restart: kafka"}, "step.run": {"[create,", "[delete,"}, "step.service": {"], service: kafka}", "], service: proxy}"},
	"probe.probe": {"probe: pulsar", "probe: rocketmq"}, "probe.service": {"healthcheck, service: proxy", "healthcheck, service: kafka"},
	"probe.port": {"port: 29092", "port: 9092"}, "probe.address": {`"proxy" 80`, `"proxy" 81`}, "probe.path": {"/up", "/ready"},
	"probe.line": {"started$", "ready$"}, "probe.command": {"./ping", "./ask"},
	"probe.topic": {"orders", "sales"}, "probe.user": {"tester", "other"}, "probe.password": {`"PASS"`, `"WORD"`}, "probe.database": {"vhost", "other"},
	"probe.sasl": {"sha-512", "sha-256"}, "probe.tls": {"topic: orders", "topic: orders, tls: true"}, "probe.ca": {"ca.pem", "b.pem"},
	"probe.cert": {"own.pem", "b.pem"}, "probe.key": {"own.key", "b.key"}, "probe.server-name": {"name: broker", "name: other"},
	"stack.compose-env": {"kafka:4", "kafka:3"},
	"requires.env":      {"ASB_CONNECTION", "ASB_URL"}, "requires.command": {"account, show", "login"},

	"transport.runner": {"runner: go", "runner: gradle"}, "transport.name": {"TestKafka/", "TestBroker/"},
	"transport.stack": {"stack: kafka", "stack: fake"}, "transport.embedded": {"embedded: fake", "embedded: azure"},
	"transport.dir": {"dir: suite", "dir: compose"}, "transport.packages": {"[./kafka]", "[./...]"}, "transport.args": {"integration", "slow"},
	"transport.command": {"./run-tests.sh", "./test.sh"}, "transport.build": {"[make]", "[make, all]"}, "transport.prepare": {"./generate.sh", "./make.sh"},
	"transport.framework": {"net9.0", "net10.0"}, "transport.platform": {"platform: mtp", "platform: vstest"},
	"transport.env": {"1.10", "1.11"}, "transport.controls": {"[Connects]", "[Logs in]"}, "transport.variants": {"Sync, Async", "Sync"},
	"transport.rest": {"rest: true\n    exclusive", "exclusive"}, "transport.left-out": {"tests/Cloud", "tests/Slow"},
	"transport.exclusive": {"exclusive: true", "exclusive: false"},
	"transport.batch":     {"batch: true", "batch: false"}, "transport.split": {"unit.test_slow", "unit.test_long"},
	"quarantined.test":  {"test_metrics", "test_traces"},
	"transport.sources": {"[suite/**,", "[suite/**, compose,"},
	"transport.tests":   {"PutBack", "Again"}, "configuration.tests": {"Later", "Afterwards"},
	"configuration.name": {"TestHubs/", "TestHub/"}, "configuration.stack": {"{stack: azure", "{stack: fake"},
	"configuration.embedded": {"embedded: azure", "embedded: fake"}, "configuration.env": {"PROTOCOL: consumer", "PROTOCOL: share"},
	"configuration.controls": {"UsesNewProtocol", "UsesIt"},
}

// holders only hold other keys, or, as version does, have one value.
const holders = "version policy classes stacks transports class.behaviours stack.after-start stack.ready stack.requires transport.configurations transport.quarantine"

func TestEveryKeyIsASourceUnlessItIsOnTheShortList(t *testing.T) {
	sample := readFile(t, "plan/testdata/every-key.yaml")
	before := fingerprints(t, sample)
	for _, key := range schemaKeys(t) {
		change, isSource := sourceKeys[key]
		if !isSource {
			change = notSources[key]
		}
		switch {
		case slices.Contains(strings.Fields(holders), key):
		case change.old == "" || !strings.Contains(sample, change.old):
			t.Errorf("%s needs an edit of the sample in sourceKeys, or a place in notSources", key)
		case (fingerprints(t, strings.Replace(sample, change.old, change.new, 1)) != before) != isSource:
			t.Errorf("an edit of %s should change a fingerprint: %v", key, isSource)
		}
	}
}

func TestTheOrderOfComposeFilesIsASource(t *testing.T) {
	with := func(files string) string {
		return fingerprints(t, strings.Replace(readFile(t, "plan/testdata/every-key.yaml"), "./compose/kafka.yaml", files, 1))
	}
	if with("compose/a.yaml, compose/kafka.yaml") == with("compose/kafka.yaml, compose/a.yaml") {
		t.Error("a later file overrides an earlier one, yet their order makes no difference")
	}
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func schemaKeys(t *testing.T) (keys []string) {
	type definition struct{ Properties map[string]any }
	var schema struct {
		definition
		Definitions map[string]definition `json:"$defs"`
	}
	if err := json.Unmarshal([]byte(readFile(t, "confrun.schema.json")), &schema); err != nil {
		t.Fatal(err)
	}
	schema.Definitions[""] = schema.definition
	for name, definition := range schema.Definitions {
		for key := range definition.Properties {
			keys = append(keys, strings.TrimPrefix(name+"."+key, "."))
		}
	}
	return keys
}

// fingerprints joins those of every unit of a config, on each of its stacks.
func fingerprints(t *testing.T, config string) (all string) {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{
		"confrun.yaml": config, "suite/a_test.go": "", "compose/kafka.yaml": "services: {kafka: {image: x}}", "compose/a.yaml": "services: {}",
	})
	p, err := plan.Load(filepath.Join(dir, "confrun.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	attempts, err := store.Open(filepath.Join(dir, store.Folder))
	if err != nil {
		t.Fatal(err)
	}
	checkout := Open(p, attempts)
	for _, own := range p.Units {
		for _, unit := range own.OnEachStack() {
			fingerprint, err := checkout.Sources(unit)
			if err != nil {
				t.Fatal(err)
			}
			all += fingerprint + " "
		}
	}
	return all
}
