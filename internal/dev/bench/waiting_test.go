package bench

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// waitingProject makes a pytest suite on the Redis recipe whose tests each wait half a second on the broker.
func (b *bench) waitingProject(tests int) shell {
	suite := `import os, socket
def wait():
    host, port = os.environ["REDIS_ADDRESS"].split(":")
    with socket.create_connection((host, int(port))) as redis:
        redis.sendall(b"BLPOP nothing 0.5\r\n")
        assert redis.recv(99) == b"*-1\r\n"
`
	for i := range tests {
		suite += fmt.Sprintf("def test_%02d(): wait()\n", i)
	}
	sh := b.in(b.TempDir())
	testenv.WriteFiles(b, sh.dir, map[string]string{"test_bus.py": suite, ".gitignore": "__pycache__\n"})
	sh.do("git", "init", "-q")
	return sh
}

func BenchmarkWaitingSuite(benchmark *testing.B) {
	b := setUp(benchmark)
	b.beside(b.waitingProject(40), library{name: "40 tests that wait", init: []string{"--recipe", "redis"}, own: "up redis; pytest -q; down"})
}

// BenchmarkFirstFailure fails a test of the plan's last unit, on a shared stack, while the first unit is still running.
func BenchmarkFirstFailure(benchmark *testing.B) {
	b := setUp(benchmark)
	sh := b.waitingProject(8)
	sh.do(b.confrun, "init", "--recipe", "redis")
	testenv.WriteFiles(b, sh.dir, map[string]string{
		".gitignore":    "ended\n",
		"test_fails.py": "import atexit\ndef test_it():\n    atexit.register(lambda: open('ended', 'w').close())\n    assert 0, 'it never came'\n",
		"confrun.yaml": `version: 1
stacks:
  redis: {compose: [compose/redis.yaml], ready: [{probe: redis, service: redis}], parallel: 2, env: {REDIS_ADDRESS: '{{address "redis" 6379}}'}}
transports:
  redis: {stack: redis, runner: pytest, rest: true, split: [[test_fails]]}
`})
	var delays []time.Duration
	for b.Loop() {
		command := sh.command(b.confrun, "exec")
		stderr, err := command.StderrPipe()
		b.must(err)
		b.must(command.Start())
		told := len(delays)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if ended, err := os.Stat(filepath.Join(sh.dir, "ended")); err == nil && len(delays) == told && strings.Contains(lines.Text(), "it never came") {
				delays = append(delays, time.Since(ended.ModTime()))
			}
		}
		if command.Wait() == nil || len(delays) == told {
			b.Fatal("the failure was not told")
		}
	}
	fmt.Printf("\nFrom the end of pytest to the failure's message: %.2f s, and at most %.2f s.\n", median(delays), slices.Max(delays).Seconds())
}
