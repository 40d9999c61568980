package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// The suite kills the broker, and then waits as a test of a dead broker would.
func TestKillingABrokerInMidUnitIsBrokerLostAndLeavesNothing(t *testing.T) {
	for name, victim := range map[string]string{"pulsar": "pulsar", "rocketmq": "rocketmq-broker", "sqs": "sqs", "pubsub": "pubsub"} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, map[string]string{
				"confrun.yaml": fmt.Sprintf(`version: 1
classes: {all: {behaviours: {B-1: {test: Waits}}}}
stacks:
  s: {compose: [compose/stacks/%[1]s.yaml], ready: [{probe: %[1]s, service: %[1]s}], ready-timeout: 8m, env: {VICTIM: '{{container "%[2]s"}}'}}
transports: {t: {stack: s, runner: command, command: [./kill.sh], name: "{{test}}"}}`, name, victim),
				"kill.sh": "#!/bin/sh\ndocker inspect -f '{{index .Config.Labels \"com.docker.compose.project\"}}' $VICTIM >.git/project\ndocker kill $VICTIM\nexec sleep 600\n",
			})
			c.copyIn("compose/stacks", "scripts/local-images.env")
			useExampleImages(c)
			c.run("exec", "--retries", "0").want(3, "broker-lost", victim)
			c.tryDefer("t/default", "B-1").want(4)
			project := strings.TrimSpace(c.read(".git/project"))
			for _, list := range [][]string{{"ps", "-a"}, {"network", "ls"}, {"volume", "ls"}} {
				left, err := exec.CommandContext(t.Context(), "docker", append(list, "-q", "--filter", "label=com.docker.compose.project="+project)...).Output()
				if err != nil || len(left) > 0 || project == "" {
					t.Errorf("docker %v for %q: %s%v", list, project, left, err)
				}
			}
		})
	}
}
