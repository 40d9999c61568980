package compose

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/probe"
)

// recipe gives a project with one of the recipes, on its local image.
func recipe(t *testing.T, name string, edits ...string) *project {
	t.Helper()
	testenv.NeedDocker(t, "confrun-local/"+name)
	text, err := os.ReadFile(filepath.Join("stacks", name+".yaml"))
	must(t, err)
	file := regexp.MustCompile(`\$\{\w+_IMAGE:-[^}]+\}`).ReplaceAllString(string(text), "confrun-local/"+name)
	for i := 0; i < len(edits); i += 2 {
		contains(t, file, edits[i])
		file = strings.ReplaceAll(file, edits[i], edits[i+1])
	}
	return newDockerProject(t, map[string]string{"compose.yaml": file})
}

// Each step reaches the broker once, straight after the probe has passed. RabbitMQ and a working Kafka
// are slow to start, and the example's tests already probe them.
func TestAProbePassesOnlyOnceTheRealBrokerServes(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ kind, client string }{
		"nats":      {"nats", `exec 3<>/dev/tcp/127.0.0.1/4222 && head -c 4 <&3 | grep INFO`},
		"mosquitto": {"mqtt", `exec 3<>/dev/tcp/127.0.0.1/1883`},
		"postgres":  {"postgres", `PGPASSWORD=confrun psql -h 127.0.0.1 -U confrun -c "select 1" confrun`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := recipe(t, name)
			s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml], ready-timeout: 8m, ready: [{probe: `+test.kind+`, service: `+name+`}],
				after-start: [{run: [bash, -c, '`+test.client+`'], service: `+name+`}]`))
			w, err := s.Watch(t.Context())
			must(t, err)
			equal(t, w.End(""), "")
		})
	}
}

func TestAnIsolatedKafkaAdvertisesItsNewPortAndNeedsACoordinator(t *testing.T) {
	t.Parallel()
	p := recipe(t, "kafka", "KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1", "KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 3")
	s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml], isolate: true, ready-timeout: 8m,
		ready: [{probe: log, service: kafka, line: Kafka Server started}]`))
	address := value(t, s, `{{address "kafka" 9092}}`)
	equal(t, address == "127.0.0.1:19092", false)
	var err error
	eventually(t, "Kafka answers", func() bool {
		err = probe.Check(t.Context(), probe.Target{Kind: "kafka", Address: address, Published: []string{address}})
		return !errors.Is(err, probe.ErrSilent) && !strings.Contains(fmt.Sprint(err), "no broker yet")
	})
	contains(t, fmt.Sprint(err), "it has no group coordinator (error 15)")
}

// Not parallel: its four JVMs have short time limits of their own.
func TestRocketMQOutlastsAFailedStartAndKeepsTheTopicsThatItsJobMade(t *testing.T) {
	const firstCallFails = "mkdir /tmp/tried && export NAMESRV_ADDR=127.0.0.1:1; "
	p := recipe(t, "rocketmq", "command: [sh, mqnamesrv]", "command: [sh, mqnamesrv]\n    ports: ['127.0.0.1::9876']",
		"exec sh mqproxy", firstCallFails+"exec sh mqproxy")
	s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml], ready-timeout: 8m, compose-env: {ROCKETMQ_TOPICS: first second},
		ready: [{probe: rocketmq, service: rocketmq, topic: second}, {probe: rocketmq-namesrv, service: rocketmq-namesrv}]`))
	contains(t, docker(t, "logs", value(t, s, `{{container "rocketmq"}}`)), "create system broadcast topic")
	ask := func(check int, topic string) error {
		target := s.checks[check].Target
		target.Topic = topic
		return probe.Check(t.Context(), target)
	}
	for check := range 2 {
		var err error
		eventually(t, "it answers", func() bool { err = ask(check, "absent"); return probe.Answered(err) })
		contains(t, fmt.Sprint(err), "topic absent")
	}
	broker := value(t, s, `{{container "rocketmq-broker"}}`)
	docker(t, "kill", broker)
	eventually(t, "the name server misses the broker", func() bool { return probe.Refusal(ask(1, "first")) != probe.NotServing{} })
	docker(t, "start", broker)
	eventually(t, "the topic is back", func() bool { return ask(1, "first") == nil })
}
