package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/plan"
)

type repositoryFiles = map[string]string

const reportFile = "report"

// initIn runs Init on the files, with their report if they have one, and loads what it wrote.
func initIn(t *testing.T, repository repositoryFiles, options Options) (*plan.Plan, Result) {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, repository)
	options.Config = filepath.Join(dir, plan.FileName)
	if _, has := repository[reportFile]; has {
		options.Reports = []string{filepath.Join(dir, reportFile)}
	}
	options.Paths = lists.Mapped(options.Paths, func(name string) string { return filepath.Join(dir, name) })
	if options.Suite != "" {
		options.Suite = filepath.Join(dir, options.Suite)
	}
	result, err := Init(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.Load(options.Config)
	if err != nil {
		t.Fatal(err)
	}
	if warnings := p.Warnings(p.Units); len(warnings) > 0 {
		t.Errorf("the warnings %q", warnings)
	}
	return p, result
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func goTests(functions ...string) string {
	return "package x\n\nimport \"testing\"\n\nfunc " + strings.Join(functions, "\n\nfunc ") + "\n"
}

// transports gives a line for each transport, with the first test that it names.
func transports(p *plan.Plan) (lines []string) {
	for _, t := range p.Transports {
		unit := p.Units[slices.IndexFunc(p.Units, func(u plan.Unit) bool { return u.Transport == t })]
		line := fmt.Sprintln(t.Name, t.Runner, t.Dir, t.Packages, t.Args, t.Framework, t.Platform, unit.Expected[0].Pattern.Text)
		if unit.Stack != nil {
			line += " on " + unit.Stack.Name
		}
		if t.Exclusive {
			line += " exclusive"
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func wantNotes(t *testing.T, result Result, texts ...string) {
	t.Helper()
	for _, want := range texts {
		if !strings.Contains(strings.Join(result.Notes, "\n"), want) {
			t.Errorf("want %q in %q", want, result.Notes)
		}
	}
}

func TestPlainInitNamesOnlyWhatTheSourcesShow(t *testing.T) {
	const xunit = `<Project><ItemGroup><PackageReference Include="xunit.v3"/></ItemGroup>`
	const subtests = "(t *testing.T) {\r\n\tt.Run(\"Requeue\", a)\r\n\tt.Run(\"in order\", b)\r\n}"
	for name, c := range map[string]struct {
		files repositoryFiles
		args  []string
		want  []string
	}{
		"nothing": {nil, nil, []string{"main command . [] []"}},
		"Go, with subtests that another package names": {repositoryFiles{
			"lib/go.mod":                "module x",
			"lib/util_test.go":          goTests("TestUtil(t *testing.T) {}"),
			"lib/amqp/a_test.go":        goTests(`TestPubSub(t *testing.T) { tests.TestPubSub(t, "amqp://localhost") }`),
			"lib/vendor/redis/_test.go": goTests("TestRedis(t *testing.T) {}"),
		}, nil, []string{"rabbitmq go lib [./amqp] [] on rabbitmq", "other go lib [.] []"}},
		"Go, with subtests spelled out": {repositoryFiles{
			"go.mod":          "module x",
			"it/all_test.go":  "//go:build integration && linux\r\n\r\n" + goTests("TestKafka"+subtests, "TestNATS"+subtests),
			"it/soak_test.go": "//go:build soak\n\n" + goTests("TestRedis"+subtests),
		}, nil, []string{"kafka go . [./...] [-tags integration] TestKafka/Requeue", "nats go . [./...] [-tags integration] TestNATS/Requeue"}},
		"Go, with the user's own tags": {repositoryFiles{
			"go.mod":       "module x",
			"all_test.go":  "//go:build integration\n\n" + goTests("TestKafka"+subtests),
			"soak_test.go": "//go:build soak\n\n" + goTests("TestRedis"+subtests, "TestNATS"+subtests),
		}, []string{"-tags=soak"}, []string{"redis go . [./...] [-tags=soak] TestRedis/Requeue", "nats go . [./...] [-tags=soak] TestNATS/Requeue"}},
		"Go, with nothing like a behaviour": {repositoryFiles{
			"go.mod": "module x", "a_test.go": goTests("TestA(t *testing.T) {}", "TestB(t *testing.T) {}", "TestC(t *testing.T) {}", "TestD(t *testing.T) {}", "TestDelay(t *testing.T) {}"),
		}, nil, []string{"main go . [./...] []"}},
		"Go, with a number that is a rare broker's port": {repositoryFiles{
			"go.mod": "module x", "a_test.go": `dial("localhost:6379")`, "b/b_test.go": "pid(1, 9876)", "b/c/c_test.go": "",
		}, nil, []string{"redis go . [.] [] on redis", "other go . [./b/...] []"}},
		"dotnet": {repositoryFiles{
			"global.json":                        `{"test": {"runner": "Microsoft.Testing.Platform"}}`,
			"src/Acme.Kafka/Acme.Kafka.csproj":   "<Project/>",
			"my tests/Acme.RMQ.Tests/A.B.csproj": "\ufeff" + xunit + "<TargetFrameworks>net8.0;net9.0</TargetFrameworks>",
		}, nil, []string{"main dotnet . [my tests/Acme.RMQ.Tests/A.B.csproj] [] net9.0 mtp-xunit"}},
		"Gradle": {repositoryFiles{
			"settings.gradle.kts": "", "bus/build.gradle.kts": "",
			"bus/src/integrationTest/kotlin/com/acme/KafkaTest.kt": "import org.testcontainers.kafka.KafkaContainer",
		}, nil, []string{"main gradle . [:bus:integrationTest] [] exclusive"}},
		"Maven": {repositoryFiles{
			"j/pom.xml": "<project><modules><module>bus</module></modules></project>", "j/bus/pom.xml": "", "j/bus/src/test/java/acme/MqttTest.java": `connect("tcp://localhost:1883")`,
		}, nil, []string{"mosquitto maven j [] [] on mosquitto"}},
		"Cargo": {repositoryFiles{
			"Cargo.toml": "[workspace]", "bus/Cargo.toml": "[package]\nversion = \"1\"\nname = \"acme-bus\"",
			"bus/tests/nats.rs": "#[tokio::test]\nasync fn requeue() { env::var(\"NATS_URL\") }",
		}, nil, []string{"nats nextest . [] [] on nats"}},
		"pytest, with mocked tests beside real ones": {repositoryFiles{
			"setup.cfg":                   "[tool:pytest]\ntestpaths = t/unit/\n",
			"t/unit/test_redis.py":        "from unittest.mock import Mock\nConnection('redis://localhost:6379')",
			"t/unit/test_SQS.py":          "import boto3",
			"t/integration/test_redis.py": "os.environ.get('REDIS_URL', 'redis://localhost:6379')",
			".venv/test_kafka.py":         "",
		}, nil, []string{"redis pytest . [t/integration] [] on redis", "other pytest . [t/unit] []"}},
		"names that YAML would misread": {repositoryFiles{
			"#a: 'b\"/go.mod": "", "#a: 'b\"/[c], d/x_test.go": goTests("TestX(t *testing.T) {}"),
		}, nil, []string{`main go #a: 'b" [./...] []`}},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := initIn(t, c.files, Options{Args: c.args})
			same(t, c.want, transports(p))
			for _, transport := range p.Transports {
				same(t, true, transport.Rest)
			}
		})
	}
}

func TestStacksComeFromComposeFiles(t *testing.T) {
	t.Setenv("RABBIT_PASSWORD", "from-this-machine")
	reads := func(variable string) string { return goTests(`TestX(t *testing.T) { os.Getenv("` + variable + `") }`) }
	p, result := initIn(t, repositoryFiles{
		"go.mod": "", "a/x_test.go": reads("KAFKA_SEEDS"), "b/x_test.go": reads("REDIS_ADDR"), "c/x_test.go": reads("PG_DSN"), "d/x_test.go": reads("AMQP_URL"),
		"docker-compose.yml": `version: "3"
services:
  db: {image: "postgres:17", env_file: missing.env}
  ui: {image: provectuslabs/kafka-ui, ports: ["8080:8080"]}
  broker:
    image: confluentinc/cp-kafka:${TAG:?set TAG}
    ports: ["9101:9101", "9092:9092", "${HOST_PORT:-19092}:29092"]
    environment: ["KAFKA_ADVERTISED_LISTENERS=INSIDE://broker:9092,HOST://localhost:19092"]
`,
		"docker-compose.override.yml": "services: {cache: {image: valkey/valkey, ports: [6379]}}",
		"ops/compose/mq.yaml": `services:
  mq:
    image: rabbitmq:4-management
    profiles: [test]
    ports: [15672, 5672]
    environment: {RABBITMQ_DEFAULT_USER: "a@b", RABBITMQ_DEFAULT_PASS: "${RABBIT_PASSWORD:-dev}"}
`,
		"broken/compose.yaml": "services: [",
	}, Options{})
	var got []string
	for _, s := range p.Stacks {
		got = append(got, strings.TrimSpace(fmt.Sprintln(s.Name, s.Compose, s.Services, s.Profiles, s.Ready[0].Kind, s.Ready[0].Service, s.Ready[0].Port, s.Env)))
	}
	const both = " [docker-compose.yml docker-compose.override.yml] "
	same(t, []string{
		"kafka" + both + `[broker] [] kafka broker 29092 map[KAFKA_SEEDS:{{address "broker" 29092}}]`,
		"redis" + both + `[cache] [] redis cache 6379 map[REDIS_ADDR:{{address "cache" 6379}}]`,
		"postgres" + both + `[db] [] postgres db 5432 map[PG_DSN:postgres://postgres:@{{address "db" 5432}}/postgres?sslmode=disable]`,
		`rabbitmq [ops/compose/mq.yaml] [] [test] amqp mq 5672 map[AMQP_URL:amqp://a%40b:dev@{{address "mq" 5672}}/]`,
	}, got)
	wantNotes(t, result, "Passed over broken/compose.yaml", "Service db in docker-compose.yml does not publish port 5432", "from KAFKA_SEEDS (a/x_test.go)")
}

func TestARecipeIsWiredAsTheTestsExpect(t *testing.T) {
	for source, want := range map[string]string{
		`getenv("BUS_TEST_AMQP_URI", "amqp://me:pw@localhost:5672/v")`:    `map[BUS_TEST_AMQP_URI:amqp://me:pw@{{address "rabbitmq" 5672}}/v] "127.0.0.1::5672" "me"`,
		`environ.get('RABBITMQ_HOST', 'localhost'), get('RABBITMQ_PORT')`: `map[RABBITMQ_HOST:{{host "rabbitmq" 5672}} RABBITMQ_PORT:{{port "rabbitmq" 5672}}] "127.0.0.1::5672" "guest"`,
		`dial("amqp://localhost:5673")`:                                   `map[] "127.0.0.1:5673:5672" "guest"`,
	} {
		p, _ := initIn(t, repositoryFiles{"test_bus.py": source}, Options{})
		recipe, _ := os.ReadFile(p.Path("compose/rabbitmq.yaml"))
		wiring := regexp.MustCompile(`(?s)- ("127\S+).*_USER: (\S+)`).FindStringSubmatch(string(recipe))
		same(t, want, fmt.Sprint(p.Stacks[0].Env, " ", wiring[1], " ", wiring[2]))
	}
}

func TestAPortThatTwoBrokersPublishNamesNeither(t *testing.T) {
	p, _ := initIn(t, repositoryFiles{
		"compose-kafka.yaml": "services: {k: {image: apache/kafka, ports: ['9092:9092', '8081:8081']}}",
		"compose-nats.yaml":  "services: {n: {image: nats, ports: ['4222:4222', '8081:8222']}}",
		"test_bus.py":        `connect("localhost:4222"); get("http://localhost:8081")`,
	}, Options{})
	same(t, []string{"nats pytest . [] [] on nats"}, transports(p))
}

func TestEachRecipeBecomesTheTransportsStack(t *testing.T) {
	same(t, []string{"kafka", "rabbitmq", "nats", "redis", "mosquitto", "postgres", "pulsar", "rocketmq", "sqs", "pubsub"}, Recipes())
	for _, name := range Recipes() {
		p, result := initIn(t, repositoryFiles{"compose.yaml": "services: {k: {image: apache/kafka, ports: [9092]}}"}, Options{Recipes: []string{strings.ToUpper(name), name}})
		s := p.Units[0].Stack
		same(t, []string{p.File, p.Path("compose/" + name + ".yaml")}, result.Written)
		same(t, []any{[]string{"compose/" + name + ".yaml"}, name, true}, []any{s.Compose, s.Ready[0].Service, s.Isolate})
		if slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, "does not publish") }) {
			t.Errorf("the probe of %s is not on its recipe's port: %q", name, result.Notes)
		}
	}
}

func TestAnImageGetsTheProbeOfItsProtocol(t *testing.T) {
	for services, want := range map[string]string{
		"b: {image: apachepulsar/pulsar:3.0.7, ports: [6650, 8080]}":                              "pulsar b 6650",
		"a: {image: apache/rocketmq, ports: [9876]}, b: {image: apache/rocketmq, ports: [8081]}":  "rocketmq b 8081",
		"a: {image: apache/rocketmq, ports: [10911]}, b: {image: apache/rocketmq, ports: [9876]}": "rocketmq-namesrv b 9876",
		"b: {image: motoserver/moto, ports: [5000]}":                                              "sqs b 5000 emulator dummy",
		"b: {image: softwaremill/elasticmq-native, ports: [9324]}":                                "sqs b 9324 emulator dummy",
		"b: {image: localstack/localstack, ports: [4566]}":                                        "http b 4566 emulator dummy",
		"b: {image: 'google/cloud-sdk:emulators', ports: [8085]}":                                 "pubsub b 8085 emulator",
		"a: {image: google/cloud-sdk, command: gcloud emulators firestore start, ports: [8080]}, " +
			"b: {image: google/cloud-sdk, command: gcloud emulators pubsub start --host-port=0.0.0.0:8538, ports: [8538]}": "pubsub b 8538 emulator",
		"b: {image: redpandadata/redpanda, ports: [9092]}":                                        "kafka b 9092",
		"b: {image: valkey/valkey, ports: [6379]}, web: {image: mine, ports: [5000, 8081, 8085]}": "redis b 6379",
		"b: {image: emqx/emqx, ports: [1883]}":                                                    "mqtt b 1883",
		"b: {image: apache/activemq-artemis, ports: [61616]}":                                     "amqp b 61616",
		"b: {image: apache/activemq-classic, ports: [61616]}":                                     "tcp b 61616",
	} {
		p, _ := initIn(t, repositoryFiles{"compose.yaml": "services: {" + services + "}", "test_bus.py": "def test_a(): pass"}, Options{})
		var got []string
		for _, s := range p.Stacks {
			got = append(got, fmt.Sprint(s.Ready[0].Kind, " ", s.Ready[0].Service, " ", s.Ready[0].Port, map[bool]string{true: " emulator "}[s.Emulator], s.Env["AWS_ACCESS_KEY_ID"]))
		}
		same(t, want, strings.TrimSpace(strings.Join(got, ", ")))
	}
}

func TestAServiceThatSpeaksTheProtocolComesBeforeARecipe(t *testing.T) {
	files := repositoryFiles{"compose.yaml": "services: {b: {image: apache/activemq-artemis, ports: [5672, 61616]}}", "test_bus.py": `getenv("AMQP_URL")`}
	p, _ := initIn(t, files, Options{})
	same(t, `[compose.yaml] map[AMQP_URL:amqp://guest:guest@{{address "b" 5672}}/]`, fmt.Sprint(p.Units[0].Stack.Compose, " ", p.Units[0].Stack.Env))

	files["test_jms.py"] = `getenv("ARTEMIS_URL")`
	_, result := initIn(t, files, Options{})
	wantNotes(t, result, "Stack rabbitmq is confrun's recipe")
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := t.TempDir()
	mine := repositoryFiles{"sub/confrun.yaml": "mine", "sub/compose/nats.yaml": "mine too", ".git/HEAD": ""}
	testenv.WriteFiles(t, dir, mine)
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := os.Symlink(at("elsewhere"), at("sub/compose/kafka.yaml")); err != nil {
		t.Fatal(err)
	}
	result, err := Init(t.Context(), Options{Config: at("sub/confrun.yaml"), Recipes: []string{"nats", "kafka", "redis"}, Workflow: true})
	if err != nil {
		t.Fatal(err)
	}
	same(t, []string{at("sub/confrun.yaml"), at("sub/compose/nats.yaml"), at("sub/compose/kafka.yaml")}, result.Kept)
	same(t, []string{at("sub/compose/redis.yaml"), at(".github/workflows/conformance.yml"), at(".github/actions/confrun-setup/action.yml")}, result.Written)
	if workflow, _ := os.ReadFile(at(".github/workflows/conformance.yml")); !strings.Contains(string(workflow), `directory: "sub"`) {
		t.Errorf("the workflow does not name the config's folder:\n%s", workflow)
	}
	for name, want := range mine {
		got, _ := os.ReadFile(at(name))
		same(t, want, string(got))
	}
	if _, err := os.Stat(at("elsewhere")); err == nil {
		t.Error("it wrote through a link")
	}
	if len(result.Notes) == 0 || !strings.Contains(result.Notes[0], "\n  redis:\n    compose: [compose/redis.yaml]") {
		t.Errorf("want the stack to add, got %q", result.Notes)
	}
}
