// Command confrun runs a messaging library's conformance suite against its brokers, and keeps the
// ledger of what has been shown.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/confrun/confrun/internal/cli"
)

const (
	// echoTime is how soon a wrapper, such as npm, may pass on the Ctrl-C that confrun got from the terminal too.
	echoTime = 200 * time.Millisecond
	// leastCleanUp is the time that the clean-up gets even after a second Ctrl-C. It is enough to end the tests.
	leastCleanUp = 5 * time.Second

	exitInterrupted = 130
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, _ := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, exitOnAnotherCtrlC)
	// A closed pipe, as with `confrun exec | head`, must not end confrun before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// exitOnAnotherCtrlC cuts the clean-up short. SIGTERM does not: Actions sends it while stacks are still being removed.
func exitOnAnotherCtrlC() {
	cleanedUp := time.After(leastCleanUp)
	time.Sleep(echoTime)
	again := make(chan os.Signal, 1)
	signal.Notify(again, os.Interrupt)
	<-again
	<-cleanedUp
	time.AfterFunc(time.Second, func() { os.Exit(exitInterrupted) }) // in case nothing reads stderr
	fmt.Fprintln(os.Stderr, "confrun: stopped before it had cleaned up; `confrun down` removes what is left")
	os.Exit(exitInterrupted)
}
