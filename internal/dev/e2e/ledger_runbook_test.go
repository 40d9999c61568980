package e2e

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

var runbookBlock = regexp.MustCompile("(?s)```console\n(.*?)```")

// runbookFollow types each command of a section into a shell. It must exit 0, or as its comment says,
// and print the excerpts that the runbook shows.
func runbookFollow(t *testing.T, heading string, env ...string) *checkout {
	const folder = "examples/runbook"
	t.Parallel()
	c := newCheckout(t, nil)
	c.env = env
	c.copyIn("runbook.md", "examples", "compose/stacks")
	t.Cleanup(func() { c.typeIn(context.Background(), folder, "confrun down").want(0) })

	_, section, _ := strings.Cut(c.read("runbook.md"), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, block := range runbookBlock.FindAllStringSubmatch(section, -1) {
		for _, step := range consoleSteps(block[1]) {
			excerpts := strings.FieldsFunc(step.shown, func(r rune) bool { return r == '\n' || r == '…' })
			c.typeIn(t.Context(), folder, step.command).want(step.code, excerpts...)
		}
	}
	return c
}

func TestRunbookARealGap(t *testing.T) {
	const image = "confrun-local/rabbitmq"
	testenv.NeedDocker(t, image)
	c := runbookFollow(t, "A real gap", "RABBITMQ_IMAGE="+image)
	if evidence := c.read("examples/runbook/" + ledgerEvidence); !strings.Contains(evidence, "belongs on the invalid channel") || !strings.Contains(evidence, "sha256:") {
		t.Errorf("want the real error and the image's digest in\n%s", evidence)
	}
}

func TestRunbookARealHang(t *testing.T) {
	c := runbookFollow(t, "A real hang")
	if evidence := c.read("examples/runbook/" + ledgerEvidence); !strings.Contains(evidence, "gave up after 2s") || !strings.Contains(evidence, `"timed_out"`) {
		t.Errorf("want the failure and the timeout in\n%s", evidence)
	}
}
