package kind

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
)

const maxCommandLog = 256 << 20

// CommandError is a command that did not exit 0.
type CommandError struct {
	Name, Signal string
	Code         int
	Cancelled    bool   // it was killed because its context ended
	Output       string // only its end
}

func (e *CommandError) Error() string {
	what := Ending(e.Code, e.Signal)
	if e.Cancelled {
		what = "was still running"
	}
	return fmt.Sprintf("`%s` %s%s", logs.Clean(e.Name, maxQuotedLine), what, Quote(e.Output))
}

// Ending says how a process ended.
func Ending(code int, signal string) string {
	if signal != "" {
		return "was ended by " + signal
	}
	return fmt.Sprintf("exited with code %d", code)
}

// Dir is the folder in which the stack's commands run.
func (c *Copy) Dir() string { return files.Resolve(c.Store.Root, c.Spec.Dir) }

// Run runs a command on the host. Once ctx has ended, the command has the grace to end by itself.
func (c *Copy) Run(ctx context.Context, argv, env []string, grace time.Duration) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	output, err := os.CreateTemp("", "confrun-")
	if err != nil {
		return fmt.Errorf("cannot write to the temporary folder: %w; mend that, or set TMPDIR to another folder", err)
	}
	defer output.Close()
	_ = os.Remove(output.Name()) // at once, so that a kill leaves no file
	process, err := proc.Start(context.WithoutCancel(ctx), proc.Spec{Argv: argv, Env: env, Dir: c.Dir(), Output: output, LogLimit: maxCommandLog, Registry: c.Processes})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, process.Kill) })()
	result := process.Result()
	if result.ExitCode == 0 {
		return nil
	}
	if result.DiskFull {
		return fmt.Errorf("the temporary folder %s is full: free some space there, or set TMPDIR to another folder", os.TempDir())
	}
	size, _ := output.Seek(0, io.SeekEnd)
	end, _ := io.ReadAll(io.NewSectionReader(output, max(0, size-TailBytes), TailBytes))
	return &CommandError{strings.Join(argv, " "), result.Signal, result.ExitCode, result.Cancelled, string(end)}
}

// RunTemplates runs one of the stack's own commands, with the variables that the tests get.
func (c *Copy) RunTemplates(ctx context.Context, templates []string) error {
	argv, err := c.ExpandAll(templates)
	if err != nil {
		return err
	}
	env, err := c.Env(nil)
	if err != nil {
		return err
	}
	return c.Run(ctx, argv, env, 0)
}
