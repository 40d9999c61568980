// Command confrun runs a messaging library's conformance suite against its brokers, and keeps the
// ledger of what has been shown.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/confrun/confrun/internal/cli"
)

func main() {
	// Signals stay caught to the end: Actions follows SIGINT with SIGTERM while stacks are being removed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe, as with `confrun exec | head`, must not end confrun before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	code := cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
