package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

type repositoryFiles = map[string]string

// initIn runs Init on the files, and loads what it wrote.
func initIn(t *testing.T, repository repositoryFiles, options Options) (*plan.Plan, Result) {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, repository)
	options.Config = filepath.Join(dir, plan.FileName)
	result, err := Init(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.Load(options.Config)
	if err != nil {
		t.Fatal(err)
	}
	if len(p.Classes) != 4 || len(p.Warnings(p.Units)) > 0 {
		t.Errorf("%d classes, and the warnings %q", len(p.Classes), p.Warnings(p.Units))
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

func TestSuites(t *testing.T) {
	const xunit = `<Project><ItemGroup><PackageReference Include="xunit.v3"/></ItemGroup>`
	for name, c := range map[string]struct {
		files repositoryFiles
		want  []string
	}{
		"nothing": {nil, []string{"main command . [] [] *.RequeueWithDelay"}},
		"Go, a package for each broker": {repositoryFiles{
			"lib/go.mod":                "module x",
			"lib/util_test.go":          goTests("TestUtil(t *testing.T) {}"),
			"lib/amqp/a_test.go":        goTests("TestConfig(t *testing.T) {\n}", "TestPubSub_reconnect(t *testing.T) { tests.TestPubSub(t) }", "TestPubSub(t *testing.T) {\n\ttests.TestPubSub(t)\n}"),
			"lib/it/brokers_test.go":    "//go:build integration && linux\r\n\r\n" + goTests("TestKafka(t *testing.T) {\r\n\tt.Run(a, b)\r\n}", "TestNATSSuite(t *testing.T) { suite.Run(t) }"),
			"lib/vendor/redis/_test.go": goTests("TestRedis(t *testing.T) {}"),
		}, []string{
			"kafka go lib [./it] [-tags integration] TestKafka/RequeueWithDelay",
			"nats go lib [./it] [-tags integration] TestNATSSuite/RequeueWithDelay",
			"rabbitmq go lib [./amqp] [] TestPubSub/RequeueWithDelay",
		}},
		"Go, flat tests": {repositoryFiles{
			"go.mod":        "module x",
			"a/a_test.go":   goTests("TestParse(t *testing.T) { t.Run(a, b) }"),
			"queue_test.go": goTests("TestRequeue(t *testing.T) {}", "TestNack(t *testing.T) {}"),
		}, []string{"main go . [.] [] TestRequeueWithDelay"}},
		"dotnet": {repositoryFiles{
			"global.json":                        `{"test": {"runner": "Microsoft.Testing.Platform"}}`,
			"src/Acme.Kafka/Acme.Kafka.csproj":   "<Project/>",
			"my tests/Acme.RMQ.Tests/A.B.csproj": "\ufeff" + xunit + "<RootNamespace>Acme.RMQ</RootNamespace><TargetFrameworks>net8.0;net9.0</TargetFrameworks>",
		}, []string{"rabbitmq dotnet . [my tests/Acme.RMQ.Tests/A.B.csproj] [] Acme.RMQ.*.RequeueWithDelay net9.0 mtp-xunit"}},
		"Gradle": {repositoryFiles{
			"settings.gradle.kts": "", "bus/build.gradle.kts": "",
			"bus/src/integrationTest/kotlin/com/acme/KafkaTest.kt": "",
		}, []string{"kafka gradle . [:bus:integrationTest] [] com.acme.KafkaTest.requeueWithDelay"}},
		"Maven": {repositoryFiles{
			"j/pom.xml": "", "j/bus/pom.xml": "", "j/bus/src/test/java/acme/MqttTest.java": "",
		}, []string{"mosquitto maven j [bus] [] acme.MqttTest.requeueWithDelay"}},
		"Cargo": {repositoryFiles{
			"Cargo.toml": "[workspace]", "bus/Cargo.toml": "[package]\nversion = \"1\"\nname = \"acme-bus\"",
			"bus/tests/nats.rs": "#[tokio::test]\nasync fn requeue() {}", "bus/src/redis.rs": "fn connect() {}",
		}, []string{"nats nextest . [acme-bus] [] acme-bus::nats.requeue_with_delay"}},
		"pytest": {repositoryFiles{
			"py/pyproject.toml": "", "py/tests/test_redis.py": "class TestStreams:\n  def test_requeue(self): pass",
			".venv/test_kafka.py": "",
		}, []string{"redis pytest py [tests/test_redis.py] [] tests.test_redis.TestStreams.test_requeue_with_delay"}},
		"names that YAML would misread": {repositoryFiles{
			"#a: 'b\"/go.mod": "", "#a: 'b\"/[c], d/x_test.go": goTests("TestX(t *testing.T) {}"),
		}, []string{`main go #a: 'b" [./[c], d] [] TestRequeueWithDelay`}},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := initIn(t, c.files, Options{})
			var got []string
			for _, u := range p.Units {
				if s := u.Transport; u.Class.Name == "delay" {
					got = append(got, strings.TrimSpace(fmt.Sprintln(s.Name, s.Runner, s.Dir, s.Packages, s.Args, u.Expected[0].Pattern.Text, s.Framework, s.Platform)))
				}
			}
			same(t, c.want, got)
		})
	}
}

func TestStacks(t *testing.T) {
	t.Setenv("RABBIT_PASSWORD", "from-this-machine")
	p, result := initIn(t, repositoryFiles{
		"go.mod": "", "x_test.go": goTests("TestX(t *testing.T) {}"),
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
		"kafka" + both + `[broker] [] kafka broker 29092 map[KAFKA_BROKERS:{{address "broker" 29092}}]`,
		"redis" + both + `[cache] [] redis cache 6379 map[REDIS_ADDRESS:{{address "cache" 6379}}]`,
		"postgres" + both + `[db] [] postgres db 5432 map[POSTGRES_URL:postgres://postgres:@{{address "db" 5432}}/postgres?sslmode=disable]`,
		`rabbitmq [ops/compose/mq.yaml] [] [test] amqp mq 5672 map[AMQP_URL:amqp://a%40b:dev@{{address "mq" 5672}}/]`,
	}, got)
	same(t, "kafka", p.Units[0].Stack.Name)
	for _, want := range []string{"Passed over broken/compose.yaml", "Service db in docker-compose.yml does not publish port 5432"} {
		if !strings.Contains(strings.Join(result.Notes, "\n"), want) {
			t.Errorf("want %q in %q", want, result.Notes)
		}
	}
}

func TestEachRecipeBecomesTheTransportsStack(t *testing.T) {
	same(t, []string{"kafka", "rabbitmq", "nats", "redis", "mosquitto", "postgres"}, Recipes())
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
	same(t, []string{at("sub/compose/redis.yaml"), at(".github/workflows/conformance.yml")}, result.Written)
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
	if len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "\n  redis:\n    compose: [compose/redis.yaml]") {
		t.Errorf("want the stack to add, got %q", result.Notes)
	}
}
