// Package suite misbehaves in each way that a Go suite can. TestMain does so as MAIN says.
package suite

import (
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"
)

var broker = flag.String("broker", "", "a flag of the suite's own")

func TestMain(m *testing.M) {
	flag.Parse()
	switch os.Getenv("MAIN") {
	case "hang":
		time.Sleep(time.Hour)
	case "exit":
		fmt.Println("PASS")
		os.Exit(0)
	case "trap":
		quit := make(chan os.Signal, 1)
		signal.Notify(quit, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGINT)
		m.Run()
		<-quit
		os.Exit(0)
	case "alarm":
		flag.Set("test.timeout", "1s")
	case "hide":
		m.Run()
		os.Exit(0)
	case "teardown":
		fmt.Println("starting the broker")
		m.Run()
		fmt.Println("found unexpected goroutines:")
		for i := range 1000 {
			fmt.Println("goroutine", i, "is waiting")
		}
		os.Exit(1)
	}
	os.Exit(m.Run())
}
