package suite

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Go has no limit for one test; its alarm is the nearest thing.
func TestMain(m *testing.M) {
	flag.Parse()
	if strings.Contains(flag.Lookup("test.run").Value.String(), "overruns") {
		flag.Set("test.timeout", "1s")
	}
	m.Run()
}

func TestCases(t *testing.T) {
	t.Run("passes", func(t *testing.T) {
		if os.Getenv("CONTRACT_WORD") != "given" {
			t.Error("the word was not given")
		}
	})
	t.Run("passes_not", func(t *testing.T) { t.Error("a longer name was selected") })
	t.Run("rows", func(t *testing.T) {
		t.Run("a.b", func(*testing.T) {})
		t.Run("c", func(*testing.T) {})
	})
	t.Run("fails", func(t *testing.T) { t.Error("no message arrived before the timeout") })
	t.Run("fails_too", func(t *testing.T) { t.Error("no message arrived before the timeout") })
	t.Run("flakes", func(t *testing.T) { t.Error("the first try fails") })
	t.Run("skips", func(t *testing.T) { t.Skip("not on this broker") })
	t.Run("hangs", func(t *testing.T) {
		child := exec.Command("sleep", "600")
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		os.WriteFile(os.Getenv("CONTRACT_MARK"), nil, 0o644)
		child.Wait()
	})
	t.Run("overruns", func(*testing.T) { time.Sleep(10 * time.Minute) })
	t.Run("crashes", func(*testing.T) {
		fmt.Println("the client has aborted")
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	})
	t.Run("quits", func(*testing.T) { syscall.Exit(0) })
	t.Run("floods", func(*testing.T) {
		for {
			fmt.Println(strings.Repeat("x", 4096))
		}
	})
}
