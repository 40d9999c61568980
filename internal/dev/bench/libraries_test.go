package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/confrun/confrun/internal/sys/exit"
)

// library is a public suite, and what its own CI runs of it. In own, `up ROW` starts a row's brokers and sets their variables, and
// `down` removes them. Those are confrun's, which is quicker than `compose up --wait`.
type library struct {
	name string
	init []string // after `init --discover --force`
	own  string
}

var libraries = []library{
	{name: "kombu", own: `up rabbitmq; pytest -xq -E py-amqp t/integration -n auto --reruns 2 --reruns-delay 1; down
		up redis; pytest -xq -E redis t/integration -n auto --reruns 2 --reruns-delay 1; down
		pytest -xq t/unit`},
	{name: "watermill-amqp", init: []string{"--", "-short"}, own: `up rabbitmq; go test -count=1 -parallel 20 -short ./...; down`},
	{name: "omniqueue-rs", own: `up rabbitmq; cargo test --all-features; down`},
	{name: "bus", init: []string{"--suite", "packages/bus-test"}, own: `pnpm run build; up rabbitmq; pnpm exec dotenv -e test.env -- jest; down`},
	{
		name: "rqueue", init: []string{"--suite", "rqueue-nats/src/test/java/com/github/sonus21/rqueue/nats"},
		own: `up nats; USER_NAME=rqueue gradle --no-daemon test --rerun; down`,
	},
	{name: "faststream", init: []string{"tests/brokers/nats", "tests/brokers/redis"}, own: `pytest -m "not connected" tests/brokers/nats tests/brokers/redis
		up nats; pytest -m "nats and connected" tests/brokers/nats; down
		up redis; pytest -m "redis and connected" tests/brokers/redis; down`},
}

// BenchmarkLibraries runs each of the libraries that the folder in LIBRARIES has a clone of. It lets init write their configs.
func BenchmarkLibraries(benchmark *testing.B) {
	if os.Getenv("LIBRARIES") == "" {
		benchmark.Skip("set LIBRARIES to a folder of clones, as docs/performance.md says")
	}
	b, logRatios := setUp(benchmark), []float64{}
	for _, l := range libraries {
		benchmark.Run(l.name, func(own *testing.B) {
			dir := filepath.Join(os.Getenv("LIBRARIES"), l.name)
			if _, err := os.Stat(dir); err != nil {
				own.Skip(err)
			}
			virtualEnv := filepath.Join(os.Getenv("LIBRARIES"), "venv-"+l.name, "bin")
			logRatios = append(logRatios, math.Log(b.beside(shell{own, dir, []string{"PATH=" + virtualEnv + ":" + os.Getenv("PATH")}}, l)))
		})
	}
	var sum float64
	for _, logRatio := range logRatios {
		sum += logRatio
	}
	fmt.Printf("\nThe geometric mean of %d libraries is %.2f.\n", len(logRatios), math.Exp(sum/float64(len(logRatios))))
}

// beside gives confrun's time as a share of that of the library's own command. It fails unless both pass in every run.
func (b *bench) beside(sh shell, l library) float64 {
	const helpers = `set -e; down() { "$0" down; }; trap '[ $? = 0 ] || down' EXIT; up() { variables=$("$0" up "$1"); eval "$variables"; }; `
	sh.do(append([]string{b.confrun, "init", "--discover", "--force"}, l.init...)...)
	first := 0
	ratios := compare(sh.B, l.name, contender{"its own command", sh.job("bash", "-c", helpers+l.own, b.confrun)}, contender{"confrun exec", func() {
		passed := b.passedTests(sh)
		if first = cmp.Or(first, passed); passed != first {
			sh.Fatalf("%d tests passed, and in the first run %d did", passed, first)
		}
	}})
	fmt.Printf("\nconfrun passed %d tests in each run.\n", first)
	return ratios[1]
}

// passedTests runs every unit. It lets a behaviour's test be skipped or absent, as long as nobody has signed that off.
func (b *bench) passedTests(sh shell) (passed int) {
	command := sh.command(b.confrun, "exec", "--format", "json")
	out, err := command.Output()
	var run struct {
		Units []struct {
			ID, Outcome, Cause string
			Tests              struct{ Passed, Failed int }
		}
	}
	if json.Unmarshal(out, &run) != nil {
		sh.Fatalf("exec: %v\n%.6000s", err, out)
	}
	for _, unit := range run.Units {
		if passed += unit.Tests.Passed; unit.Tests.Failed > 0 || unit.Outcome != "passed" && unit.Cause != "unproven" {
			sh.Fatalf("%s is %s %s", unit.ID, unit.Outcome, unit.Cause)
		}
	}
	if err != nil && command.ProcessState.ExitCode() != int(exit.NoResult) {
		sh.Fatalf("exec: %v; `confrun status` in %s says why", err, sh.dir)
	}
	return passed
}
