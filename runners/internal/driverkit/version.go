package driverkit

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
)

// Version runs a command as the suite's tools are run, and names the language with the expression's first group in its answer.
func Version(ctx context.Context, s driver.Suite, language, expression string, argv ...string) (string, error) {
	answer, err := Ask(ctx, Dir(s), s.ToolEnv, argv...)
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		return "", fmt.Errorf("%s exited %d: %s", strings.Join(argv, " "), exit.ExitCode(), oneLine(exit.Stderr))
	} else if err != nil {
		return "", fmt.Errorf("cannot start %s: %w", argv[0], err)
	}
	found := regexp.MustCompile(expression).FindSubmatch(answer)
	if found == nil {
		return "", fmt.Errorf("%s did not tell the version of %s: %s", strings.Join(argv, " "), language, oneLine(answer))
	}
	return language + " " + string(found[1]), nil
}

func oneLine(output []byte) string {
	return strings.Join(strings.Fields(logs.Clean(string(output), driver.MaxMessage)), " ")
}
