package e2e

import (
	"testing"

	"github.com/confrun/confrun/internal/report/github"
)

func TestInitWritesAConfigThatRuns(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{
		"go.mod": "module example.com/bus\n\ngo 1.24\n",
		"bus/bus_test.go": `package bus

import "testing"

func TestConformance(t *testing.T) {
	t.Run("RequeueWithDelay", func(*testing.T) {})
	t.Run("SendWithDelay", func(*testing.T) {})
}
`})
	c.run("init").want(0, "Wrote confrun.yaml", "guessed from bus/bus_test.go", "confrun plan")
	c.run("plan").want(0, "main/default/requeue", "main/default/reject", "main/default/delay", "main/default/no-channel")
	if r := c.run("exec", "--class", "delay", "--format", "json").want(0); r.unit("main/default/delay").Tests.Passed != 2 {
		t.Errorf("want both tests passed from %v", r)
	}
}

func TestInitNeverOverwrites(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{"confrun.yaml": "mine"})
	c.run("init").want(2, "never overwrites", "confrun.yaml")
	c.run("init", "--recipe", "redis").want(0, "Wrote compose/redis.yaml", "Kept confrun.yaml", "probe: redis")
	if got := c.read("confrun.yaml"); got != "mine" {
		t.Errorf("the config is now %q", got)
	}
}

func TestInitWithARecipeAndAWorkflow(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, nil)
	c.run("init", "--recipe", "rabitmq").want(2, `did you mean "rabbitmq"?`)
	if left := c.git("status", "--porcelain"); left != "" {
		t.Errorf("a refused init left %s", left)
	}
	c.run("init", "--recipe", "rabbitmq", "--workflow").want(0, "Wrote compose/rabbitmq.yaml")
	if got := c.read(".github/workflows/conformance.yml"); got != github.Workflow(".") {
		t.Errorf("the workflow is %q", got)
	}
	c.run("plan").want(0, "rabbitmq/default/delay")
}
