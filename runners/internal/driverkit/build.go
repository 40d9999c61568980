package driverkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
)

// maxBuildOutput is how much of one command's output is read back.
const maxBuildOutput = 16 << 20

// Builder runs the commands of one build, in the transport's folder.
type Builder struct {
	driver.Suite
	Log *os.File
	Env []string
	// Leaves, unless it is nil, keeps the daemons that a command starts.
	Leaves *proc.Daemons
	// Complaint picks the reason out of a failed command's output. If it is nil or finds none, the last lines are quoted.
	Complaint func(output string) string
}

// Run runs one command until ctx ends, and gives what it added to the log.
func (b Builder) Run(ctx context.Context, argv ...string) (string, error) {
	log, err := os.Open(b.Log.Name())
	if err != nil {
		return "", err
	}
	defer log.Close()
	_, _ = log.Seek(0, io.SeekEnd) // a file that was just opened can be sought in
	result, err := proc.Run(ctx, proc.Spec{
		Argv: argv, Dir: Dir(b.Suite), Env: slices.Concat(b.ToolEnv, b.Env), Output: b.Log, Registry: b.Processes, Daemons: b.Leaves, Servers: b.Leaves,
	})
	if err != nil {
		return "", err
	}
	output, err := io.ReadAll(io.LimitReader(log, maxBuildOutput))
	switch program := filepath.Base(argv[0]); {
	case result.Cancelled:
		return "", fmt.Errorf("%s was stopped: %w", program, context.Cause(ctx))
	case result.DiskFull:
		return "", errors.New("the disk that holds the build's log is full: free some space")
	case result.Signal != "":
		return "", fmt.Errorf("%s was ended by %s", program, result.Signal)
	case result.ExitCode != 0:
		reason := ""
		if b.Complaint != nil {
			reason = b.Complaint(string(output))
		}
		reason = cmp.Or(reason, logs.Tail(log.Name(), 3), "it printed no reason")
		return "", fmt.Errorf("%s exited %d: %s", program, result.ExitCode, strings.ReplaceAll(reason, b.Root+string(filepath.Separator), ""))
	}
	return string(output), err
}

// FirstLine makes a Complaint that picks the first line that matches the expression.
func FirstLine(expression string) func(output string) string {
	complaint := regexp.MustCompile(expression)
	return func(output string) string {
		for line := range strings.Lines(output) {
			if line = logs.Clean(line, driver.MaxMessage); complaint.MatchString(line) {
				return strings.TrimSpace(line)
			}
		}
		return ""
	}
}
