// Package cli wires confrun's commands to the packages that do the work. It decides nothing.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/ledger/claims"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/internal/sys/safe"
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
	{"Running:", []func(*app) *cobra.Command{newInit, newPlan, newExec, newLogs, newProve, newPack, newMerge, newUp, newDown}},
	{"The ledger:", []func(*app) *cobra.Command{newStatus, newRecord, newDefer, newExempt, newAudit, newAdopt, newLedger, newReport}},
}

//go:generate go test -run TestTheFlagReferenceIsCurrent -update

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "confrun",
		Short: "Run broker conformance suites in small units, and keep an honest ledger",
		Long: `confrun splits each transport's conformance suite into units, runs them against the broker's
stack, and keeps a ledger of what has been shown. A run that did not finish is never a result.`,
		Example:       "  confrun init --discover\n  confrun plan kafka\n  confrun exec --class delay\n  confrun status",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.config, "config", "", "the config `file` (default: confrun.yaml here or above)")
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, newCommand := range group.commands {
			command := newCommand(a)
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	return root
}

// Main runs one command line and gives its exit code.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, stderr: stderr}
	root := newRoot(a)
	root.SetArgs(args)
	parsed := false
	whenRun(root, func() { parsed = true })

	command, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		err = exit.Usagef("%v\nSee `%s --help`.", err, command.CommandPath())
	}
	code := a.explain(err)
	if ctx.Err() != nil && code != exit.OK {
		code = exit.Interrupted
	}
	return int(code)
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
func (a *app) explain(err error) exit.Code {
	const longestMessage = 16 << 10
	if err == nil {
		return exit.OK
	}
	if config, is := errors.AsType[*plan.Error](err); is {
		fmt.Fprintln(a.stderr, logs.Clean(config.Error(), longestMessage))
		return exit.Usage
	}
	coded := &exit.Error{Code: exit.NoResult, Err: err}
	if errors.As(err, &coded); coded.Err != nil && !errors.Is(err, syscall.EPIPE) {
		fmt.Fprintln(a.stderr, "confrun: "+logs.Clean(coded.Err.Error(), longestMessage))
	}
	return coded.Code
}

type runFunc = func(*cobra.Command, []string) error

// onProject makes a command that works on the project.
func (a *app) onProject(run func(ctx context.Context, p *project.Project, args []string) error) runFunc {
	return func(command *cobra.Command, args []string) error {
		p, err := project.Open(a.config)
		if err != nil {
			return exit.AsUsage(err)
		}
		return run(command.Context(), p, args)
	}
}

// onUnits makes a command that works on the selected units. Its arguments are transports.
func (a *app) onUnits(selection *plan.Selection, run func(*project.Project, []plan.Unit) error) runFunc {
	return a.onProject(func(_ context.Context, p *project.Project, transports []string) error {
		selection.Transports = transports
		units, err := p.Select(*selection)
		if err != nil {
			return err
		}
		return run(p, units)
	})
}

// onLedger makes a command that changes the ledger.
func (a *app) onLedger(run func(ctx context.Context, e claims.Editor, args []string) error) runFunc {
	return a.onProject(func(ctx context.Context, p *project.Project, args []string) error {
		return run(ctx, claims.Editor{Project: p, Out: a.stdout, HookLog: a.stderr, Advice: a.place().Advice}, args)
	})
}

func (a *app) place() report.Place { return report.Place{Config: a.config} }

// print gives a command's result in the format that was asked for.
func (a *app) print(format string, document any, text func() string) error {
	if format == "json" {
		return safe.JSON(a.stdout, document, "")
	}
	_, err := fmt.Fprint(a.stdout, text())
	return err
}

// notef tells the user something beside the command's output.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintf(a.stderr, "confrun: "+format+"\n", args...)
}

// release is set by the release build. `go install` leaves the module's version instead.
var release string

func version() string {
	name := release
	if build, known := debug.ReadBuildInfo(); known && name == "" {
		name = build.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
