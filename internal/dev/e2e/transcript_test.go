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
)

var (
	consoleCommand = regexp.MustCompile(`(?s)^((?:[^\n]*\\\n)*[^\n]*)\n(.*)`)
	consoleExit    = regexp.MustCompile(`# exit (\d+)$`)
)

// consoleStep is a command in a console block of the manual.
type consoleStep struct {
	command string
	code    int    // 0, unless the command ends in a comment such as "# exit 3"
	shown   string // the lines beneath it
}

func consoleSteps(block string) []consoleStep {
	var steps []consoleStep
	for _, text := range strings.Split("\n"+strings.TrimSuffix(block, "\n"), "\n$ ")[1:] {
		parts := consoleCommand.FindStringSubmatch(text + "\n")
		step := consoleStep{command: parts[1], shown: parts[2]}
		if exit := consoleExit.FindStringSubmatch(step.command); exit != nil {
			step.code, _ = strconv.Atoi(exit[1])
		}
		steps = append(steps, step)
	}
	return steps
}

// typeIn runs a line as a reader would, in a shell in a folder of the checkout, with confrun on the PATH.
func (c *checkout) typeIn(ctx context.Context, folder, line string) result {
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, "sh", "-c", line)
	command.Dir, command.Stdout, command.Stderr = filepath.Join(c.dir, folder), &stdout, &stderr
	command.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "CI=") || strings.HasPrefix(pair, "GITHUB_") || strings.HasPrefix(pair, "GIVE_UP_AFTER=")
	})
	command.Env = append(append(command.Env, c.env...), "PATH="+filepath.Dir(confrunBinary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	_ = command.Run() // the exit code tells
	return result{c.t, []string{line}, command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}
