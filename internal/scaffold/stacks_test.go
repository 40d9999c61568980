package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/plan"
)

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

func TestStacksThatDifferOnlyInLightBrokersStartTheHeavyOneOnce(t *testing.T) {
	for _, c := range []struct {
		shared, other string
		want          []string
	}{
		{"KAFKA_BROKERS", "NATS_URL", []string{"kafka-nats"}},
		{"REDIS_URL", "NATS_URL", []string{"redis", "nats-redis"}},
		{"KAFKA_BROKERS", "AMQP_URL", []string{"kafka", "kafka-rabbitmq"}},
	} {
		shared := fmt.Sprintf("getenv(%q)\n", c.shared)
		p, _ := initIn(t, repositoryFiles{"test_a.py": shared, "test_b.py": shared + fmt.Sprintf("getenv(%q)", c.other)}, Options{})
		same(t, c.want, lists.Mapped(p.Stacks, func(s *plan.Stack) string { return s.Name }))
	}
}

func TestLongArgsAreWrittenOnce(t *testing.T) {
	markers := strings.Repeat("slow or ", 20) + "fast"
	p, _ := initIn(t, repositoryFiles{"test_a.py": `getenv("REDIS_URL")`, "test_b.py": ""}, Options{Args: []string{"-m", markers}})
	config, _ := os.ReadFile(p.File)
	same(t, []any{1, []string{"-m", markers}}, []any{strings.Count(string(config), markers), p.Transports[1].Args})
}
