package ledgerfile

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/confrun/confrun/plan"
)

// AfterChange runs the config's after-change command, if it has one. The ledger is unlocked by then,
// so the command may call confrun to read it; a lock on the config makes such commands take turns.
func AfterChange(ctx context.Context, p *plan.Plan, output io.Writer) error {
	argv := p.Policy.AfterChange
	if len(argv) == 0 {
		return nil
	}
	unlock, err := lock(ctx, p.File, exclusive)
	if err != nil {
		return err
	}
	defer unlock()

	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Stdout, command.Stderr = p.Root, output, output
	command.WaitDelay = time.Second
	if err := command.Run(); err != nil {
		return fmt.Errorf("the ledger was changed, but after-change failed (%w); put that right, then run it yourself: %s", err, strings.Join(argv, " "))
	}
	return nil
}
