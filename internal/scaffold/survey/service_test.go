package survey

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
)

func servicesOf(t *testing.T, tree files) []*Service {
	t.Helper()
	return surveyed(t, tree).Services(t.Context(), nil, false)
}

func TestWhatEachPlaceNeeds(t *testing.T) {
	const both = "services: {r: {image: redis, ports: ['6379:6379']}, n: {image: nats, ports: ['4222:4222', '8000:8222']}}"
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"a variable, an address, a port, and nothing": {files{
			"test_a.py": `getenv("REDIS_URL")`, "test_b.py": `dial("amqp://localhost")`, "test_c.py": "Client(port=4222)", "test_d.py": "",
		}, "[redis] [rabbitmq] [nats] []"},
		"a variable in JavaScript":                {files{"package.json": `{"scripts": {"test": "jest"}}`, "a.test.js": `it("a", process.env.REDIS_URL)`}, "[redis]"},
		"a number that is a rare broker's port":   {files{"test_a.py": "pid(1, 9876)", "test_b.py": "# RocketMQ\ndial(host, 9876)"}, "[] [rocketmq]"},
		"a port that a compose file publishes":    {files{"compose.yaml": both, "test_a.py": `get("localhost:8000")`}, "[nats]"},
		"a port that two of them publish":         {files{"compose.yaml": both, "compose-k.yaml": "services: {k: {image: kafka, ports: ['8000:1']}}", "test_a.py": `get("localhost:8000", "localhost:6379")`}, "[redis]"},
		"a name, where something runs the broker": {files{"compose.yaml": both, "test_kafka.py": "", "test_nats.py": ""}, "[] [nats]"},
		"an import, where nothing else tells":     {files{"test_a.py": "import redis", "test_kafka.py": ""}, "[redis] []"},
		"an import that nothing else bears out":   {files{"test_a.py": "import redis", "test_b.py": `getenv("NATS_URL")`}, "[] [nats]"},
		"nor the project's own commands":          {files{"test_a.py": "import rmq\nimport redis", ciFile: job("", "REDIS_ADDR=localhost:6379 pytest")}, "[redis]"},
		"the first broker, where no test tells":   {files{"compose.yaml": both, "test_a.py": ""}, "[nats]"},
		"unit tests, whatever they spell out": {files{
			"t/integration/test_mock.py": `dial("localhost:6379")`, "t/unit/test_a.py": `dial("localhost:6379")`,
		}, "[redis] []"},
		"a helper's address, unless the place is named for another": {files{
			"conftest.py": `getenv("REDIS_URL"); getenv("NATS_URL")`, "test_a.py": "", "test_nats.py": "",
		}, "[redis nats] [nats]"},
		"a Go package of helpers": {files{
			"go.mod": "module x", "a/a_test.go": "package a\nimport \"x/testkit\"", "b/b_test.go": "", "testkit/a.go": `os.Getenv("NATS_URL")`,
		}, "[nats] []"},
		"a .NET project's settings":       {files{"A.Tests.csproj": "", "settings.json": `{"url": "amqp://localhost"}`}, "[rabbitmq]"},
		"a JavaScript helper":             {files{"package.json": `{"scripts": {"test": "jest"}}`, "test/a.js": `it("a")`, "test/setup.js": `dial("localhost:4222")`}, "[nats]"},
		"a variable that a POM passes on": {files{"pom.xml": "<project><url>${env.REDIS_URL}</url></project>", "src/test/java/A.java": ""}, "[redis]"},
		"a JVM module's resources":        {files{"build.gradle": "", "src/test/java/A.java": "", "src/test/resources/a.properties": "url=localhost:9092"}, "[kafka]"},
		"tests that start their own": {files{
			"test_a.py": "import testcontainers\ndial('localhost:6379')", "test_b.py": `run("nats-server"); dial("localhost:4222")`, "test_c.py": `listen("localhost:6379")`,
		}, "[]! []! []!"},
		"tests that would, but take an address from CI": {files{
			"test_a.py": "import testcontainers\ngetenv('NATS_URL')", ciFile: job("", "NATS_URL=nats://localhost:4222 pytest"),
		}, "[nats]!"},
		"tests that start their own, beside a compose file": {files{"compose.yaml": both, "test_a.py": "import testcontainers"}, "[]!"},
		"tests that may dial that file's broker too": {files{
			"compose.yaml": both, "conftest.py": "import testcontainers", "test_a.py": `dial("localhost:6379")`,
		}, "[redis]!"},
		"a port of no broker's": {files{"test_a.py": `get("localhost:7777")`}, "[]!"},
	} {
		t.Run(name, func(t *testing.T) {
			r := surveyed(t, c.files)
			r.Services(t.Context(), nil, false)
			// A place that ends in ! is exclusive.
			same(t, c.want, strings.Join(lists.Mapped(r.Places(), func(p *Place) string {
				return fmt.Sprint(lists.Mapped(p.Brokers, func(b *broker.Broker) string { return b.Name }), map[bool]string{true: "!"}[p.Exclusive])
			}), " "))
		})
	}
}

func TestARunAlsoGetsTheBrokersThatNoSourcePointsTo(t *testing.T) {
	r := surveyed(t, files{
		"test_a.py": `getenv("KAFKA_BROKERS")`, "compose.yaml": "services: {r: {image: redis, ports: [6379]}, web: {image: mine, ports: [80]}}",
		ciFile: job("", "nats-server -js", "AMQP_URL=amqp://localhost pytest"), "README.md": "docker run -p 5432:5432 postgres",
	})
	same(t, []string{"kafka", "redis", "nats", "rabbitmq"}, lists.Mapped(r.Services(t.Context(), nil, true), func(s *Service) string { return s.Label }))
}

func TestAnImageGetsTheProbeOfItsProtocol(t *testing.T) {
	for services, want := range map[string]string{
		"b: {image: apachepulsar/pulsar:3.0.7, ports: [6650, 8080]}":                              "pulsar b 6650",
		"a: {image: apache/rocketmq, ports: [9876]}, b: {image: apache/rocketmq, ports: [8081]}":  "rocketmq b 8081",
		"a: {image: apache/rocketmq, ports: [10911]}, b: {image: apache/rocketmq, ports: [9876]}": "rocketmq-namesrv b 9876",
		"b: {image: motoserver/moto, ports: [5000]}":                                              "sqs b 5000 dummy",
		"b: {image: softwaremill/elasticmq-native, ports: [9324]}":                                "sqs b 9324 dummy",
		"b: {image: localstack/localstack, ports: [4566]}":                                        "http b 4566 dummy",
		"b: {image: 'google/cloud-sdk:emulators', ports: [8085]}":                                 "pubsub b 8085",
		"a: {image: google/cloud-sdk, command: gcloud emulators firestore start, ports: [8080]}, " +
			"b: {image: google/cloud-sdk, command: gcloud emulators pubsub start --host-port=0.0.0.0:8538, ports: [8538]}": "pubsub b 8538",
		"b: {image: 'redpandadata/redpanda@sha256:ab', ports: [9092]}":                            "kafka b 9092",
		"b: {image: valkey/valkey, ports: [6379]}, web: {image: mine, ports: [5000, 8081, 8085]}": "redis b 6379",
		"b: {image: mine, ports: [4222]}":                                                         "nats b 4222",
		"redis: {build: .}":                                                                       "redis redis 6379",
		"b: {image: emqx/emqx, ports: [1883]}":                                                    "mqtt b 1883",
		"b: {image: apache/activemq-artemis, ports: [1883]}":                                      "mqtt b 1883",
		"b: {image: apache/activemq-artemis, ports: [61616]}":                                     "amqp b 61616",
		"b: {image: apache/activemq-classic, ports: [61616]}":                                     "tcp b 61616",
		"b: {image: kafka, ports: ['9092:9092', '19092:29092'], environment: ['KAFKA_ADVERTISED_LISTENERS=IN://b:9092,HOST://localhost:19092']}": "kafka b 29092",
	} {
		got := lists.Mapped(servicesOf(t, files{"compose.yaml": "services: {" + services + "}", "test_bus.py": ""}), func(s *Service) string {
			return strings.TrimSpace(fmt.Sprintln(s.Listener.Probe, s.Name, s.Listener.Port, s.Env["AWS_ACCESS_KEY_ID"]))
		})
		same(t, []string{want}, got)
	}
}

func TestWhichComposeFileRunsABroker(t *testing.T) {
	const redis = "services: {r: {image: redis, ports: [6379]}}"
	for want, tree := range map[string]files{
		"ci/brokers.yml":         {"compose-redis.yaml": redis, "ci/brokers.yml": redis, ciFile: job("", "docker compose -f ./ci/brokers.yml up -d")},
		"ops/compose-redis.yaml": {"compose.yaml": redis, "ops/compose-redis.yaml": redis},
		"compose.yaml":           {"a/compose.yaml": redis, "compose.yaml": redis},
		"compose/redis.yaml":     {"examples/compose.yaml": redis},
		"b/compose.yaml":         {"compose.yaml": redis, "b/compose.yaml": "services: {r: {image: redis, ports: ['7000:6379']}}", "test_b.py": `dial("redis://localhost:7000")`},
	} {
		tree["test_a.py"] = "import redis"
		same(t, []string{want}, servicesOf(t, tree)[0].Compose)
	}
}

func TestABrokerStartsWithItsPeersAndItsJobs(t *testing.T) {
	s := servicesOf(t, files{"test_a.py": "", "compose.yaml": `services:
  a: {image: redis, ports: ["6379:6379"]}
  cluster: {image: redis, network_mode: host, command: "redis-server --port 7001"}
  create-keys: {image: busybox, depends_on: [a]}`})[0]
	same(t, "[a cluster] [create-keys] [6379 7001]", fmt.Sprint(s.Start, s.Jobs, s.Fixed))
}

func TestAServiceThatSpeaksTheProtocolComesBeforeARecipe(t *testing.T) {
	tree := files{"compose.yaml": "services: {b: {image: apache/activemq-artemis, ports: [5672, 61616]}}", "test_bus.py": `getenv("AMQP_URL")`}
	s := servicesOf(t, tree)[0]
	same(t, `[compose.yaml] map[AMQP_URL:amqp://guest:guest@{{address "b" 5672}}/]`, fmt.Sprint(s.Compose, s.Env))

	tree["test_jms.py"] = `getenv("ARTEMIS_URL")`
	wantNote(t, servicesOf(t, tree)[0].Notes, "Stack rabbitmq is confrun's recipe")
}

func TestTheProjectsOwnContainerComesBeforeARecipe(t *testing.T) {
	for file, c := range map[string]struct{ text, want string }{
		ciFile:      {job("services: {zk: {image: zookeeper}, db: {image: postgres}, mq: {image: 'kafka:mine', ports: [9092], env: {SETTING: own}}},"), "127.0.0.1::9092|SETTING: own|image: zookeeper"},
		"ci/up.sh":  {"docker run -p 9092:9092/tcp -v ./conf:/conf -v data:/data kafka:mine --flag '$A'", "127.0.0.1:9092:9092\n|../ci/conf:/conf|--flag|$$A"},
		"README.md": {"Run `docker run --net=host kafka:mine` first.", "network_mode: host"},
	} {
		s := servicesOf(t, files{file: c.text, "docs/README.md": "docker run -p 9092:9092 kafka:other", "test_bus.py": `connect("localhost:9092")`})[0]
		for part := range strings.SplitSeq("image: kafka:mine|"+c.want, "|") {
			if !strings.Contains(s.Recipe, part) || strings.Contains(s.Recipe, "postgres") || strings.Contains(s.Recipe, "/data") {
				t.Errorf("%s: want %q, and no other broker or volume, in\n%s", file, part, s.Recipe)
			}
		}
		wantNote(t, s.Notes, "Stack kafka is the container in "+file)
	}
	s := servicesOf(t, files{"README.md": "docker run -p 1:6379 redis", "up.sh": "docker run -p 2:6379 redis", "test_a.py": ""})[0]
	same(t, "up.sh", s.From)
}

func TestARecipeIsFittedToTheTests(t *testing.T) {
	const variable = `map[AMQP_URL:amqp://guest:guest@{{address "rabbitmq" 5672}}/] "127.0.0.1::5672" "guest"`
	for source, want := range map[string]string{
		`getenv("BUS_TEST_AMQP_URI", "amqp://me:pw@localhost:5672/v")`:     `map[BUS_TEST_AMQP_URI:amqp://me:pw@{{address "rabbitmq" 5672}}/v] "127.0.0.1::5672" "me"`,
		`environ.get('RABBITMQ_HOST', 'localhost'), get('RABBITMQ_PORT')`:  `map[RABBITMQ_HOST:{{host "rabbitmq" 5672}} RABBITMQ_PORT:{{port "rabbitmq" 5672}}] "127.0.0.1::5672" "guest"`,
		`environ.get('RABBITMQ_HOST')`:                                     `map[RABBITMQ_HOST:{{host "rabbitmq" 5672}}] "127.0.0.1:5672:5672" "guest"`,
		`dial("amqp://localhost:5673")`:                                    `map[] "127.0.0.1:5673:5672" "guest"`,
		`import pika`:                                                      strings.Replace(variable, "::", ":5672:", 1),
		`expect_failure("amqp://localhost:1"); getenv("AMQP_URL")`:         variable,
		"import testcontainers\nexpose(port=5672); getenv('AMQP_URL')":     variable,
		"import pika\ngetenv('BROKER_URL'); getenv('INTEGRATION') == 'on'": strings.Replace(variable, "AMQP_URL", "BROKER_URL", 1),
	} {
		tree := files{"test_bus.py": source}
		if strings.Contains(source, "testcontainers") {
			tree[ciFile] = job("", "AMQP_URL=amqp://guest:guest@localhost/ pytest")
		}
		s := servicesOf(t, tree)[0]
		wiring := regexp.MustCompile(`(?s)- ("127\S+).*_USER: (\S+)`).FindStringSubmatch(s.Recipe)
		same(t, want, fmt.Sprint(s.Env, " ", wiring[1], " ", wiring[2]))
	}
	recipe := servicesOf(t, files{"test_a.py": `dial("postgres://me@localhost/jobs")`})[0].Recipe
	for _, want := range []string{`POSTGRES_USER: "me"`, `POSTGRES_DB: "jobs"`, "POSTGRES_HOST_AUTH_METHOD: trust"} {
		wantNote(t, []string{recipe}, want)
	}
}

func TestOnlyAVariableForTheClientsAddressGetsIt(t *testing.T) {
	for source, want := range map[string]string{
		`getenv("PULSAR_URL"); getenv("PULSAR_ADMIN_URL")`:                              `map[PULSAR_URL:pulsar://{{address "pulsar" 6650}}]`,
		`getenv("PULSAR_ADMIN_URL", "http://localhost:18080")`:                          `map[]`,
		`getenv("ROCKETMQ_ENDPOINT"); getenv("ROCKETMQ_NAMESRV_ADDR")`:                  `map[ROCKETMQ_ENDPOINT:{{address "rocketmq" 8081}}]`,
		`getenv("NATS_URLS"); getenv("NATS_URLS_SEPARATOR", ","); x = "localhost:4222"`: `map[NATS_URLS:nats://{{address "nats" 4222}}]`,
		`getenv("MANAGEMENT_REDIS_URL"); getenv("BUS_REDIS_TEST_ADDR")`:                 `map[BUS_REDIS_TEST_ADDR:{{address "redis" 6379}}]`,
		`getenv("REDIS_ADDR"); Client(port=6379)`:                                       `map[REDIS_ADDR:{{address "redis" 6379}}]`,
		`getenv("REDIS_ADDR"); getenv("SECRET_REDIS_URL")`:                              `map[REDIS_ADDR:{{address "redis" 6379}}]`,
		`getenv("REDIS_ADDR"); getenv("TLS_REDIS_ADDR", "localhost:6380")`:              `map[REDIS_ADDR:{{address "redis" 6379}}]`,
	} {
		same(t, want, fmt.Sprint(servicesOf(t, files{"test_bus.py": source})[0].Env))
	}
}

func TestABrokerThatNothingCanStartIsNamed(t *testing.T) {
	r := surveyed(t, files{"test_a.py": `getenv("NSQD_ADDRESS")`})
	same(t, 0, len(r.Services(t.Context(), nil, false)))
	wantNote(t, r.Notes, "The tests seem to use nsq")
}
