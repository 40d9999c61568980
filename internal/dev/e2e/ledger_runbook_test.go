package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

var (
	runbookBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	runbookStep  = regexp.MustCompile(`(?s)^((?:[^\n]*\\\n)*[^\n]*)\n(.*)`)
	runbookExit  = regexp.MustCompile(`# exit (\d+)$`)
)

// runbookFollow types each command of a section into a shell. It must exit 0, or as its comment says,
// and print what the runbook shows.
func runbookFollow(t *testing.T, heading string, env ...string) *checkout {
	t.Parallel()
	c := newCheckout(t, nil)
	c.copyIn("runbook.md", "examples", "compose/stacks")
	shell := func(ctx context.Context, line string) result {
		command := exec.CommandContext(ctx, "sh", "-c", line)
		command.Dir = filepath.Join(c.dir, "examples", "runbook")
		command.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
			return strings.HasPrefix(pair, "CI=") || strings.HasPrefix(pair, "GITHUB_") || strings.HasPrefix(pair, "GIVE_UP_AFTER=")
		})
		command.Env = append(append(command.Env, env...), "PATH="+filepath.Dir(confrunBinary)+string(os.PathListSeparator)+os.Getenv("PATH"))
		output, _ := command.CombinedOutput()
		return result{t: t, args: []string{line}, code: command.ProcessState.ExitCode(), stdout: string(output)}
	}
	t.Cleanup(func() { shell(context.Background(), "confrun down").want(0) })

	_, section, _ := strings.Cut(c.read("runbook.md"), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, block := range runbookBlock.FindAllStringSubmatch(section, -1) {
		for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			parts, code := runbookStep.FindStringSubmatch(step+"\n"), 0
			if exit := runbookExit.FindStringSubmatch(parts[1]); exit != nil {
				code, _ = strconv.Atoi(exit[1])
			}
			shown := strings.FieldsFunc(parts[2], func(r rune) bool { return r == '\n' || r == '…' })
			shell(t.Context(), parts[1]).want(code, shown...)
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
