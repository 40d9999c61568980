// Package cli wires confrun's commands to the packages that do the work. It decides nothing.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// app is what every command shares.
type app struct {
	stdout, stderr io.Writer
	config         string // --config
}

var groups = []struct {
	title    string
	commands []func(*app) *cobra.Command
}{
	{"Running:", []func(*app) *cobra.Command{newInit, newPlan, newExec, newLogs, newProve, newMerge, newDown}},
	{"The ledger:", []func(*app) *cobra.Command{newStatus, newRecord, newDefer, newAudit, newAdopt, newLedger, newReport}},
}

// Main runs one command line and gives its exit code.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, stderr: stderr}
	root := &cobra.Command{
		Use:   "confrun",
		Short: "Run broker conformance suites in small units, and keep an honest ledger",
		Long: `confrun splits each transport's conformance suite into units, runs them against the broker's
stack, and keeps a ledger of what has been shown. A run that did not finish is never a result.`,
		Example:       "  confrun init\n  confrun plan kafka\n  confrun exec --class delay\n  confrun status",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.config, "config", "", "the config `file` (default: confrun.yaml here or above)")
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, newCommand := range group.commands {
			command := newCommand(a)
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	parsed := false
	whenRun(root, func() { parsed = true })

	command, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		err = usagef("%v\nSee `%s --help`.", err, command.CommandPath())
	}
	code := a.explain(err)
	if ctx.Err() != nil && code != exitOK {
		return exitInterrupted
	}
	return code
}

// whenRun calls mark once cobra has accepted a command line, which tells its errors from ours.
func whenRun(command *cobra.Command, mark func()) {
	if run := command.RunE; run != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			mark()
			return run(command, args)
		}
	}
	for _, child := range command.Commands() {
		whenRun(child, mark)
	}
}

// explain prints an error and gives its exit code.
func (a *app) explain(err error) int {
	const longestMessage = 16 << 10
	var exit *exitError
	var config *plan.Error
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, &config):
		fmt.Fprintln(a.stderr, logs.Clean(config.Error(), longestMessage))
		return exitUsage
	case !errors.As(err, &exit):
		exit = &exitError{code: exitNoResult, err: err}
	}
	if exit.err != nil && !errors.Is(err, syscall.EPIPE) {
		fmt.Fprintln(a.stderr, "confrun: "+logs.Clean(exit.err.Error(), longestMessage))
	}
	return exit.code
}

// open loads the project.
func (a *app) open() (*project.Project, error) {
	p, err := project.Open(a.config)
	if err != nil {
		return nil, withExit(exitUsage, err)
	}
	return p, nil
}

// notef tells the user something beside the command's output.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintf(a.stderr, "confrun: "+format+"\n", args...)
}
