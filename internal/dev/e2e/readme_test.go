package e2e

import "testing"

func TestTheREADMEShowsTheExamplesMatrix(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, nil)
	c.copyIn("README.md", "confrun.yaml", ledgerFile, ledgerEvidence)
	shown := c.read("README.md")
	if c.run("report", "--markdown", "README.md", "rabbitmq", "nats", "mqtt", "postgres", "sqs").want(0); c.read("README.md") != shown {
		t.Error("the README's matrix is out of date; CONTRIBUTING.md has the command that writes it")
	}
}
