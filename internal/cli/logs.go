package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/report"
	"github.com/confrun/confrun/internal/report/github"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

type logsCommand struct {
	*app
	behaviours           []string
	attempt              string
	follow, broker, list bool
}

func newLogs(a *app) *cobra.Command {
	c := &logsCommand{app: a}
	command := &cobra.Command{
		Use:   "logs UNIT",
		Short: "Print an attempt's whole output as plain text",
		Example: `  confrun logs kafka/Classic/delay
  confrun logs kafka/Classic/delay --behaviour FR-2
  confrun logs kafka/Classic/delay --list
  confrun logs kafka/Classic/delay --attempt 1 --broker
  confrun logs kafka/Classic/delay --follow`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.complete(unitID),
		RunE:              a.onProject(c.run),
	}
	flags := command.Flags()
	flags.StringArrayVar(&c.behaviours, "behaviour", nil, "the newest attempt that ran this `behaviour`; with the go runner, only its tests' output")
	flags.StringVar(&c.attempt, "attempt", "", "this attempt, by the number or id that --list shows")
	flags.BoolVarP(&c.follow, "follow", "f", false, "keep printing until the attempt ends")
	flags.BoolVar(&c.broker, "broker", false, "print the broker's log instead")
	flags.BoolVar(&c.list, "list", false, "list the unit's attempts")
	_ = command.RegisterFlagCompletionFunc("behaviour", a.complete(plan.Unit.BehaviourIDs))
	command.MarkFlagsMutuallyExclusive("list", "attempt")
	command.MarkFlagsMutuallyExclusive("list", "follow", "broker")
	return command
}

func (c *logsCommand) run(ctx context.Context, p *project.Project, ids []string) error {
	units, err := p.Select(plan.Selection{Units: ids, Behaviours: c.behaviours})
	if err != nil {
		return err
	}
	unit := units[0]
	records, err := p.Store.Attempts(unit, "")
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return fmt.Errorf("%s has not run here; run `%s`", unit.ID, c.place().Command("exec", "--unit", unit.ID))
	}
	if c.list {
		report.Attempts(c.stdout, unit, records)
		return nil
	}
	record, err := c.choose(unit, records)
	if err != nil {
		return err
	}
	return c.print(ctx, p, unit, record)
}

func (c *logsCommand) choose(unit plan.Unit, records []*attempt.Record) (*attempt.Record, error) {
	var chosen *attempt.Record
	for i, r := range records {
		wanted := c.attempt == strconv.Itoa(i+1) || strings.EqualFold(c.attempt, r.ID)
		if c.attempt == "" {
			wanted = r.Mutant == "" && (len(c.behaviours) == 0 || r.Covers(unit.Behaviours[0].ID))
		}
		if wanted {
			chosen = r
		}
	}
	if chosen == nil {
		return nil, exit.Usagef("%s has no such attempt; it has attempts 1 to %d, which --list shows", unit.ID, len(records))
	}
	return chosen, nil
}

func (c *logsCommand) print(ctx context.Context, p *project.Project, unit plan.Unit, record *attempt.Record) error {
	path, absent := p.Store.Log(record), "only a unit's newest attempts keep their logs"
	if c.broker {
		path, absent = p.Store.BrokerLog(record), "a broker's log is saved when an attempt ends on a stack that confrun started"
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("attempt %s has no such log: %s", record.ID, absent)
	} else if err != nil {
		return err
	}
	defer file.Close()
	var log io.Reader = file
	if c.follow {
		log = p.Store.Follow(ctx, record, file)
	}

	defer github.SuspendCommands(c.stdout)()
	if len(c.behaviours) > 0 && !c.broker && record.ReachedTests {
		var patterns []plan.Pattern
		for _, e := range unit.Expected {
			if e.Behaviour != "" {
				patterns = append(patterns, e.Pattern)
			}
		}
		return runners.CopyOutput(c.stdout, log, unit.Transport, patterns)
	}
	return logs.Copy(c.stdout, log)
}
