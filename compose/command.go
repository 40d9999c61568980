package compose

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
)

const (
	maxMessage     = 1500
	maxQuotedLines = 10
	maxQuotedLine  = 300
	maxQuoted      = 900
	tailBytes      = 64 << 10
	maxCommandLog  = 256 << 20
)

// command is a program to run on the host, in the stack's folder.
type command struct {
	argv, env []string
	name      string        // for messages; the whole of argv if ""
	linger    time.Duration // how long it may take to end by itself once the context has
	// failed is shown the end of a failed command's output, and gives what is worth quoting.
	failed func(end []byte) []byte
}

// exitError is a command that ran to an end other than exit 0.
type exitError struct {
	name, signal, output string
	code                 int
}

func (e *exitError) Error() string {
	return fmt.Sprintf("`%s` %s%s", e.name, ending(e.code, e.signal), e.output)
}

func ending(code int, signal string) string {
	if signal != "" {
		return "was ended by " + signal
	}
	return fmt.Sprintf("exited with code %d", code)
}

// stoppedError is a command that was killed because its context ended.
type stoppedError struct{ name, output string }

func (e *stoppedError) Error() string {
	return fmt.Sprintf("`%s` was still running%s", e.name, e.output)
}

func (s *Stack) run(ctx context.Context, c command) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	output, err := os.CreateTemp("", "confrun-")
	if err != nil {
		return err
	}
	defer output.Close()
	_ = os.Remove(output.Name()) // at once, so that a kill leaves no file
	process, err := proc.Start(proc.Spec{
		Argv: c.argv, Env: c.env, Dir: s.host.path(s.spec.Dir),
		Output: output, LogLimit: maxCommandLog, Registry: s.host.options.Processes,
	})
	if err != nil {
		return err
	}
	select {
	case <-process.Done():
	case <-ctx.Done():
		select {
		case <-process.Done():
		case <-time.After(c.linger):
			process.Kill()
		}
	}
	result := process.Result()
	if result.ExitCode == 0 {
		return nil
	}
	size, _ := output.Seek(0, io.SeekEnd)
	end, _ := io.ReadAll(io.NewSectionReader(output, max(0, size-tailBytes), tailBytes))
	if c.failed != nil {
		end = c.failed(end)
	}
	name := logs.Clean(cmp.Or(c.name, strings.Join(c.argv, " ")), maxQuotedLine)
	if result.Cancelled {
		return &stoppedError{name, quote(string(end))}
	}
	return &exitError{name, result.Signal, quote(string(end)), result.ExitCode}
}

// runTemplates runs one of the stack's own commands, with the variables that the tests get.
func (s *Stack) runTemplates(ctx context.Context, templates []string) error {
	argv, err := s.expandAll(templates)
	if err != nil {
		return err
	}
	env, err := s.Env(nil)
	if err != nil {
		return err
	}
	return s.run(ctx, command{argv: argv, env: env})
}

// quote gives the last lines of some output, each indented on a new line.
func quote(output string) string {
	quoted, count := "", 0
	for _, line := range slices.Backward(strings.Split(logs.Clean(output, 4*len(output)), "\n")) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		line = "\n  " + logs.Clean(strings.TrimRight(line, " \t"), maxQuotedLine)
		if count++; count > maxQuotedLines || len(line)+len(quoted) > maxQuoted {
			break
		}
		quoted = line + quoted
	}
	return quoted
}

// tailBuffer keeps the end of what is written to it.
type tailBuffer struct {
	limit int
	data  []byte
}

func (b *tailBuffer) Write(data []byte) (int, error) {
	if b.data = append(b.data, data...); len(b.data) > 2*b.limit {
		b.data = append(b.data[:0], b.end()...)
	}
	return len(data), nil
}

func (b *tailBuffer) end() []byte { return b.data[max(0, len(b.data)-b.limit):] }
