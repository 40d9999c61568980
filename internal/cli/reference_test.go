package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const referenceFile = "../../docs/flags.md"

func TestTheFlagReferenceIsCurrent(t *testing.T) {
	want := flagReference()
	if *testenv.Update {
		if err := os.WriteFile(referenceFile, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(referenceFile)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("docs/flags.md is stale; run `go generate ./internal/cli` (-want +got):\n%s", diff)
	}
}

// flagReference lists each command with its flags. A flag that several commands share is described once.
func flagReference() string {
	root := newRoot(new(app))
	commands := runnable(root)
	var shared []string
	uses := map[string]int{}
	for _, command := range commands {
		command.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if uses[describe(f)]++; uses[describe(f)] == 2 {
				shared = append(shared, describe(f))
			}
		})
	}
	slices.Sort(shared)

	var page strings.Builder
	page.WriteString("<!-- Written by `go generate ./internal/cli`. Do not edit. -->\n\n# Commands and flags\n\n")
	page.WriteString("`confrun COMMAND --help` adds examples, and [Running tests](commands.md) explains them. Every command takes:\n\n")
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) { page.WriteString(describe(f)) })
	for _, command := range commands {
		usage := strings.TrimSuffix(command.UseLine(), " [flags]")
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n\n%s.\n", strings.TrimPrefix(command.CommandPath(), "confrun "), usage, command.Short)
		var own, others []string
		command.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if uses[describe(f)] == 1 {
				own = append(own, describe(f))
			} else {
				others = append(others, "`--"+f.Name+"`")
			}
		})
		if others != nil {
			own = append(own, "- [Shared](#shared-flags): "+strings.Join(others, ", ")+"\n")
		}
		if own != nil {
			page.WriteString("\n" + strings.Join(own, ""))
		}
	}
	return page.String() + "\n## Shared flags\n\n" + strings.Join(shared, "")
}

// runnable gives the commands that have none beneath them.
func runnable(command *cobra.Command) []*cobra.Command {
	if !command.HasSubCommands() {
		return []*cobra.Command{command}
	}
	var commands []*cobra.Command
	for _, child := range command.Commands() {
		commands = append(commands, runnable(child)...)
	}
	return commands
}

func describe(f *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(f)
	spelling := strings.TrimSpace("--" + f.Name + " " + value)
	if f.Shorthand != "" {
		spelling = "-" + f.Shorthand + ", " + spelling
	}
	// The default of --jobs depends on the machine, so its own text gives the rule.
	if f.Name != "jobs" && !slices.Contains([]string{"", "false", "0", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	return fmt.Sprintf("- `%s`: %s\n", spelling, usage)
}
