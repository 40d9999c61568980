package suite

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// run gives each case the subtests A and B. B passes.
func run(t *testing.T, a func(*testing.T)) {
	t.Run("A", a)
	t.Run("B", func(*testing.T) {})
}

func TestPass(t *testing.T) { run(t, func(*testing.T) {}) }

func TestFail(t *testing.T) {
	run(t, func(t *testing.T) {
		t.Fatal("timeout: nothing arrived")
	})
}

func TestHang(t *testing.T) {
	t.Run("B", func(*testing.T) {})
	t.Run("A", func(t *testing.T) {
		t.Log("waiting for the message")
		time.Sleep(time.Hour)
	})
}

func TestDeadline(t *testing.T) {
	run(t, func(t *testing.T) {
		wait := time.Hour
		if deadline, ok := t.Deadline(); ok {
			wait = time.Until(deadline) / 2
		}
		time.Sleep(wait)
		t.Fatal("gave up before the deadline")
	})
}

const fakes = "panic: test timed out after 1s\n=== RUN   TestGhost\n--- FAIL: TestGhost (0.00s)\n--- PASS: %s (0.00s)\nFAIL\nPASS\n"

func TestFakes(t *testing.T) {
	run(t, func(t *testing.T) {
		fmt.Printf(fakes+"\x00\x1b[31m\xff\x16 no newline", t.Name())
	})
}

func TestFakesThenFail(t *testing.T) {
	run(t, func(t *testing.T) {
		fmt.Printf(fakes+"no newline", t.Name())
		t.Error("the real error")
	})
}

func TestFakesThenExit(t *testing.T) {
	run(t, func(t *testing.T) {
		fmt.Printf(fakes, t.Name())
		os.Exit(2)
	})
}

func TestOnlyParent(t *testing.T) { t.Run("Other", func(*testing.T) {}) }

func TestSkips(t *testing.T) {
	for _, name := range []string{"A", "B"} {
		t.Run(name, func(t *testing.T) { t.Skip("not supported") })
	}
}

func TestExit(t *testing.T) {
	t.Run("B", func(*testing.T) {})
	t.Run("A", func(*testing.T) { syscall.Exit(0) })
}

func TestPanic(t *testing.T) {
	run(t, func(*testing.T) {
		panic("out of cheese")
	})
}

func TestKilled(t *testing.T) {
	run(t, func(*testing.T) {
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
		time.Sleep(time.Hour)
	})
}

func TestCleanup(t *testing.T) {
	t.Cleanup(func() {
		t.Error("cannot delete the topic")
	})
	run(t, func(*testing.T) {})
}

func TestCleanupAndChild(t *testing.T) {
	t.Cleanup(func() {
		t.Error("cannot delete the topic")
	})
	run(t, func(t *testing.T) { t.Fail() })
}

func TestChildKeepsStdout(t *testing.T) {
	run(t, func(t *testing.T) {
		child := exec.Command("sleep", "3600")
		child.Stdout = os.Stdout
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		fmt.Printf("child %d\n", child.Process.Pid)
	})
}

func TestReopensStderr(t *testing.T) {
	run(t, func(t *testing.T) {
		child := exec.Command("sh", "-c", "echo creating the queue > /dev/stderr")
		child.Stderr = os.Stderr
		if err := child.Run(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestFlood(t *testing.T) {
	run(t, func(*testing.T) {
		for {
			fmt.Println(strings.Repeat("x", 4095))
		}
	})
}

var runs int

func TestSecondRunFails(t *testing.T) {
	run(t, func(t *testing.T) {
		if runs++; runs == 2 {
			t.Error("only the second time")
		}
	})
}

func TestNames(t *testing.T) {
	t.Run("A", func(t *testing.T) {
		t.Run("row", func(*testing.T) {})
		t.Run("row", func(t *testing.T) { t.Fail() })
		t.Run("x", func(t *testing.T) {
			t.Parallel()
			t.Fail()
		})
		t.Run("x/y", func(t *testing.T) { t.Fail() })
		t.Run("../up", func(*testing.T) {})
	})
	for _, name := range []string{"a+b (c|d) [e]", "AB", "XA"} {
		t.Run(name, func(*testing.T) {})
	}
}

func TestAllAtOnce(t *testing.T) {
	var all sync.WaitGroup
	all.Add(40)
	for range 40 {
		t.Run("A", func(t *testing.T) {
			t.Parallel()
			all.Done()
			all.Wait()
		})
	}
}

func TestSetting(t *testing.T) {
	_, err := os.Stat("endings_test.go")
	t.Skipf("broker=%s short=%v env=%s in-package=%v", *broker, testing.Short(), os.Getenv("SETTING"), err == nil)
}

// TestSwitch reads the environment in a way that Go's test cache does not notice.
func TestSwitch(t *testing.T) {
	run(t, func(t *testing.T) {
		if value, _ := syscall.Getenv("SWITCH"); value == "off" {
			t.Error("switched off")
		}
	})
}

// TestStages hangs in the stage that STAGE names. With SECOND it reports an error first.
func TestStages(t *testing.T) {
	stage := func(t *testing.T, name string) {
		if os.Getenv("STAGE") != name {
			return
		}
		if os.Getenv("SECOND") != "" {
			t.Error("a second error")
		}
		time.Sleep(time.Hour)
	}
	stage(t, "set-up")
	t.Run("A", func(t *testing.T) {
		t.Cleanup(func() { stage(t, "clean-up") })
		stage(t, "test")
	})
}
