// Command confrun runs a messaging library's conformance suite against its brokers, and keeps the
// ledger of what has been shown.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/confrun/confrun/internal/cli"
)

// patience is how long after a first signal another Ctrl-C ends confrun at once. SIGTERM stays caught:
// Actions sends it while stacks are still being removed.
const patience = 5 * time.Second

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(patience, func() { signal.Reset(os.Interrupt) }) })
	// A closed pipe, as with `confrun exec | head`, must not end confrun before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	code := cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
