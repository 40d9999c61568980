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

func TestWrongOptionsAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.WriteFiles(t, ".", repositoryFiles{"t/test_a.py": "", "docs/a.md": ""})
	for want, options := range map[string]Options{
		"absent is no file or folder": {Suite: "absent"},
		".. is no file or folder":     {Paths: []string{".."}},
		"or node under docs":          {Paths: []string{"docs"}},
		"add --discover":              {Suite: "t"},
		`did you mean "rabbitmq"?`:    {Recipes: []string{"rabitmq"}},
	} {
		options.Config = plan.FileName
		if result, err := Init(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) || len(result.Written) > 0 {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestACommandToTypeKeepsTheOptionsOfThisOne(t *testing.T) {
	s := &scaffolding{Options: Options{Config: "sub/confrun.yaml", Discover: true, Suite: "base", Paths: []string{"my tests"}, Args: []string{"-m", "not slow"}}}
	s.recipes, _ = recipeBrokers([]string{"nats"})
	same(t, "confrun init --config sub/confrun.yaml --discover --recipe nats --suite base --force 'my tests' -- -m 'not slow'", s.commandWith("--force"))
}
