package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

const ciFile = ".github/workflows/ci.yml"

// job gives a workflow with one job, which runs each script as a step.
func job(keys string, scripts ...string) string {
	text := "jobs:\n  test: {" + keys + " steps: ["
	for _, script := range scripts {
		text += fmt.Sprintf("{run: %q}, ", script)
	}
	return text + "]}\n"
}

func TestFlagsComeFromTheProjectsOwnCommands(t *testing.T) {
	python := func(name, text string) repositoryFiles {
		return repositoryFiles{"pytest.ini": "[pytest]\ntestpaths = t", "t/test_a.py": "", "live/test_a.py": "", name: text,
			"conftest.py": `parser.addoption("-E", action="append"); parser.addoption("--real", action="store_true"); parser.addoption("--broker")`}
	}
	golang := func(name, text string) repositoryFiles {
		return repositoryFiles{"go.mod": "module x", "a_test.go": "//go:build live\n\n" + goTests("TestA(t *testing.T) {}"), "b_test.go": goTests("TestB(t *testing.T) {}"), name: text}
	}
	for name, c := range map[string]struct {
		files      repositoryFiles
		want, note string
	}{
		"tox.ini, with its paths and its own flags": {python("tox.ini", "[testenv]\ncommands =\n  unit: pytest -xv --cov=x {posargs}\n  a: pytest -E a live -n auto\n  b: python -m pytest -E b --real live"),
			"main pytest . [live t] [-E a -E b --real]", "From tox.ini: the flags -E a -E b --real"},
		"the markers of all jobs": {python(ciFile, job("", "pip install pytest -m x", `uv run pytest -m "a and b"`, "pytest -m c > log", "pytest benchmarks")),
			"main pytest . [] [-m a and b or c]", "From " + ciFile},
		"a job with no markers":             {python(ciFile, job("", "pytest -m c", "pytest")), "main pytest . [] []", ""},
		"each value of a matrix":            {python(ciFile, job("strategy: {matrix: {e: [a, b]}},", "pytest -E ${{ matrix.e }}")), "main pytest . [] [-E a -E b]", ""},
		"a flag that takes only one value":  {python(ciFile, job("", "pytest --broker a", "pytest --broker b")), "main pytest . [] [--broker a]", "also runs the tests with --broker b"},
		"a job on a system without brokers": {python(ciFile, job("runs-on: macos-latest,", "pytest -m c")), "main pytest . [] []", ""},
		"CircleCI":                          {python(".circleci/config.yml", "jobs: {a: {steps: [{run: {command: pytest --real}}]}}"), "main pytest . [] [--real]", ""},
		"make test, and no other target":    {golang("Makefile", "test: unit\n\t@go test -race -tags live ./...\nunit:\n\tgo test -race -short ./...\nsoak:\n\tgo test -tags soak"), "main go . [./...] [-tags live -race]", "From Makefile"},
		"a script that CI calls, and itself": {func() repositoryFiles {
			files := golang(ciFile, job("", "bash ./ci/test.sh"))
			files["ci/test.sh"] = "# go test -short\nTAGS=live\n./ci/test.sh\ngo test \\\n -tags=$TAGS ./..."
			return files
		}(), "main go . [./...] [-tags live]", ""},
		"Cargo's features": {repositoryFiles{"Cargo.toml": "[package]\nname = \"x\"", "tests/a.rs": "", ciFile: job("", "cargo test --all-features", "cargo test --no-default-features")},
			"main nextest . [] [--all-features]", ""},
		"Gradle's properties, where the jobs agree": {repositoryFiles{"build.gradle": "", "src/test/java/A.java": "",
			ciFile: job("", "./gradlew build -x test", "./gradlew test -Dtags=a -Plive", "./gradlew test -Dtags=b -Plive")}, "main gradle . [] [-Plive]", ""},
		"the language that CI tests": {repositoryFiles{"go.mod": "module x", "kafka_test.go": "", "test_a.py": "", ciFile: job("", "pytest")}, "main pytest . [] []", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p, result := initIn(t, c.files, Options{})
			same(t, []string{c.want}, transports(p))
			wantNotes(t, result, c.note)
		})
	}
}

func TestTheProjectsOwnContainerComesBeforeARecipe(t *testing.T) {
	const want = "image: kafka:mine|127.0.0.1:9092:9092|SETTING: own"
	for file, c := range map[string]struct{ text, more string }{
		ciFile:      {job("strategy: {matrix: {v: [mine]}}, services: {zk: {image: zookeeper}, mq: {image: 'kafka:${{ matrix.v }}', ports: ['9092:9092'], env: {SETTING: own, KEY: '${{ secrets.KEY }}'}}},"), "|image: zookeeper"},
		"tox.ini":   {"[testenv]\ncommands = a: pytest\ndocker =\n  a: mq\n[docker:mq]\nimage = kafka:mine\nports = 9092:9092/tcp\nenvironment =\n  SETTING=own", ""},
		"ci/up.sh":  {"docker run -d --rm --name mq \\\n -p 9092:9092 -e SETTING=own -v $(pwd)/conf:/conf kafka:mine --flag", "|../ci/conf:/conf|--flag"},
		"README.md": {"Run `docker run -dit -p 9092:9092 --env=SETTING=own kafka:mine` first.", ""},
	} {
		p, result := initIn(t, repositoryFiles{file: c.text, "test_bus.py": `connect("localhost:9092")`}, Options{})
		written, _ := os.ReadFile(p.Path(p.Stacks[0].Compose[0]))
		for part := range strings.SplitSeq(want+c.more, "|") {
			if !strings.Contains(string(written), part) || strings.Contains(string(written), "KEY") {
				t.Errorf("%s: want %q, and no secret, in\n%s", file, part, written)
			}
		}
		wantNotes(t, result, "Stack kafka is the container in "+file)
	}
}

func TestTheComposeFileThatCIStartsComesFirst(t *testing.T) {
	const redis = "services: {r: {image: redis, ports: [6379]}}"
	p, _ := initIn(t, repositoryFiles{
		"compose-redis.yaml": redis, "ci/brokers.yml": redis, ciFile: job("", "docker compose -f ./ci/brokers.yml up -d"), "test_bus.py": `getenv("REDIS_URL")`,
	}, Options{})
	same(t, []string{"ci/brokers.yml"}, p.Stacks[0].Compose)
}

func TestVariablesComeFromTheProjectsOwnCommands(t *testing.T) {
	p, _ := initIn(t, repositoryFiles{
		"test_bus.py": `import nats`,
		ciFile: job("env: {MODE: live, TOKEN: '${{ secrets.TOKEN }}', PIP_QUIET: 1},",
			"ONLY_HERE=1 NATS_RUNNING=yes NATS_SERVER_URL=nats://127.0.0.1:4222 pytest", "pytest"),
	}, Options{Recipes: []string{"nats"}})
	same(t, map[string]string{"MODE": "live"}, p.Units[0].Configuration.Env)
	same(t, map[string]string{"NATS_RUNNING": "yes", "NATS_SERVER_URL": `nats://{{address "nats" 4222}}`}, p.Stacks[0].Env)
}

func TestAJavaScriptProjectGetsItsBuildAndItsVariables(t *testing.T) {
	for manifest, want := range map[string]string{
		`{"main": "dist/index.js", "scripts": {"build": "tsc", "test": "dotenv -e test.env -- jest"}}`: "[pnpm run build] map[MODE:live]",
		`{"main": "src/index.js", "scripts": {"build": "tsc", "test": "npm run build && jest"}}`:       "[pnpm run build] map[]",
		`{"main": "src/index.js", "scripts": {"build": "typedoc", "test": "jest"}}`:                    "[] map[]",
	} {
		p, _ := initIn(t, repositoryFiles{"package.json": manifest, "pnpm-lock.yaml": "", "test.env": "MODE=live", "src/index.js": "", "src/a.check.js": `it("a")`}, Options{})
		same(t, want, fmt.Sprint(p.Transports[0].Build, " ", p.Units[0].Configuration.Env))
	}
}

func TestOnlyAVariableForTheClientsAddressGetsIt(t *testing.T) {
	for source, want := range map[string]string{
		`getenv("PULSAR_URL"); getenv("PULSAR_ADMIN_URL")`:                              `map[PULSAR_URL:pulsar://{{address "pulsar" 6650}}]`,
		`getenv("PULSAR_ADMIN_URL", "http://localhost:18080")`:                          `map[]`,
		`getenv("ROCKETMQ_ENDPOINT"); getenv("ROCKETMQ_NAMESRV_ADDR")`:                  `map[ROCKETMQ_ENDPOINT:{{address "rocketmq" 8081}}]`,
		`getenv("NATS_URLS"); getenv("NATS_URLS_SEPARATOR", ","); x = "localhost:4222"`: `map[NATS_URLS:nats://{{address "nats" 4222}}]`,
		`getenv("MANAGEMENT_REDIS_URL"); getenv("BUS_REDIS_TEST_ADDR")`:                 `map[BUS_REDIS_TEST_ADDR:{{address "redis" 6379}}]`,
	} {
		p, _ := initIn(t, repositoryFiles{"test_bus.py": source}, Options{})
		same(t, want, fmt.Sprint(p.Stacks[0].Env))
	}
}

func TestNoTwoStacksWantOnePort(t *testing.T) {
	files := repositoryFiles{
		"compose.yaml": "services: {r: {image: redis, ports: ['6379:6379']}, n: {image: nats, ports: ['4222:4222']}, a: {image: apache/activemq-artemis, ports: ['1883:1883']}}",
		"test_a.py":    `dial("localhost:6379")`, "test_b.py": `dial("localhost:4222")`, "test_c.py": `dial("localhost:4222"); dial("localhost:6379")`,
		"test_d.py": `dial("mqtt://localhost:1883")`,
	}
	p, _ := initIn(t, files, Options{})
	var stacks []string
	for _, s := range p.Stacks {
		stacks = append(stacks, fmt.Sprint(s.Name, s.Services, s.Ready[0].Kind))
	}
	same(t, []string{"nats-redis[r n]redis", "a[a]mqtt"}, stacks)

	dir := t.TempDir()
	testenv.WriteFiles(t, dir, repositoryFiles{
		"compose-redis.yaml": "services: {r: {image: redis, ports: ['6379:6379', '8000:8001']}}", "compose-nats.yaml": "services: {n: {image: nats, ports: ['4222:4222', '8000:8222']}}",
		"test_c.py": files["test_c.py"],
	})
	if _, err := Init(t.Context(), Options{Config: filepath.Join(dir, plan.FileName)}); err == nil || !strings.Contains(err.Error(), "want the same port") {
		t.Errorf("got %v", err)
	}
}

func TestPathsNarrowTheSuite(t *testing.T) {
	for name, c := range map[string]struct {
		files repositoryFiles
		want  string
	}{
		"pytest": {repositoryFiles{"t/in/test_a.py": "", "t/out/test_a.py": ""}, "[t/in] [t/out]"},
		"Go":     {repositoryFiles{"go.mod": "module x", "t/in/a_test.go": "", "t/out/a_test.go": "", "test_a.py": "", "test_b.py": "", "test_c.py": ""}, "[./t/in] [./t/out]"},
		"Jest":   {repositoryFiles{"package.json": `{"scripts": {"test": "jest"}}`, "t/in/a.test.js": `it("a")`, "b.test.js": `it("a")`}, "[t/in/] [b.test.js]"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := initIn(t, c.files, Options{Paths: []string{"t/in"}})
			same(t, c.want, fmt.Sprint(p.Transports[0].Packages, " ", p.Transports[0].LeftOut))
		})
	}
}

func TestLongArgsAreWrittenOnce(t *testing.T) {
	markers := strings.Repeat("slow or ", 20) + "fast"
	p, _ := initIn(t, repositoryFiles{"test_a.py": `getenv("REDIS_URL")`, "test_b.py": ""}, Options{Args: []string{"-m", markers}})
	config, _ := os.ReadFile(p.File)
	same(t, []any{1, []string{"-m", markers}}, []any{strings.Count(string(config), markers), p.Transports[1].Args})
}
