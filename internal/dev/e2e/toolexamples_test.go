package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestToolExamples(t *testing.T) {
	t.Parallel()
	const redisImage = "confrun-local/redis"
	for _, example := range []struct {
		name, transport string
		needs           []string
		usesRedis       bool
		// In source, this text is what holds a message back for its delay. The JVM examples leave
		// the failing run to the runners' contract suite, since each JVM start costs seconds.
		source, delay string
	}{
		{name: "gradle", transport: "memory", needs: []string{"gradle"}},
		{name: "maven", transport: "spool", needs: []string{"mvn"}},
		{name: "nextest", transport: "memory", needs: []string{"cargo", "cargo-nextest"}, source: "src/lib.rs", delay: " + delay"},
		{name: "pytest", transport: "redis", needs: []string{"pytest"}, usesRedis: true},
		{name: "failsafe", transport: "redis", needs: []string{"mvn"}, usesRedis: true},
		{name: "ginkgo", transport: "redis", usesRedis: true},
		{name: "javascript", transport: "jest vitest mocha node", usesRedis: true, source: "queue.js", delay: " + delay"},
	} {
		t.Run(example.name, func(t *testing.T) {
			t.Parallel()
			testenv.NeedTool(t, example.needs...)
			if example.usesRedis {
				testenv.NeedDocker(t, redisImage)
			}
			dir := filepath.Join("examples", example.name)
			c := newCheckout(t, nil)
			c.copyIn(dir, "compose/stacks/redis.yaml")
			c.git("add", ".")
			if example.name == "javascript" {
				testenv.LinkNodeModules(t, filepath.Join(c.dir, dir))
			}
			c.env = []string{
				"REDIS_IMAGE=" + redisImage, "PYTHONDONTWRITEBYTECODE=",
				"JAVA_TOOL_OPTIONS=" + os.Getenv("JAVA_TOOL_OPTIONS") + " -XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
			}
			config := "--config=" + filepath.Join(dir, "confrun.yaml")

			ran := c.run("exec", config, "--format=json").want(0)
			for transport := range strings.FieldsSeq(example.transport) {
				requeue, delay := ran.unit(transport+"/default/requeue"), ran.unit(transport+"/default/delay")
				if !maps.Equal(requeue.Behaviours, map[string]string{"FR-22": "passed", "FR-16": "passed"}) || requeue.Tests.Passed != 3 ||
					!maps.Equal(delay.Behaviours, map[string]string{"FR-2": "passed"}) || delay.Tests.Passed != 1 {
					t.Errorf("want each behaviour passed by just its own tests from %v", ran)
				}
			}
			if left := c.git("ls-files", "--others", "--modified", "--exclude-standard"); left != "" {
				t.Errorf("the run changed the sources:\n%s", left)
			}
			if example.source == "" {
				return
			}

			source := filepath.Join(dir, example.source)
			c.write(map[string]string{source: strings.Replace(c.read(source), example.delay, "", 1)})
			c.run("exec", config, "--behaviour=FR-2").want(1, "it arrived before its delay was over")
		})
	}
}
