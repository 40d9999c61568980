package suite

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

// chatter says more different lines than any bound keeps.
func chatter(t *testing.T) {
	for i := range 5000 {
		t.Log("expected", strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, strconv.Itoa(i)))
	}
}

func TestSought(t *testing.T) {
	t.Run("Buried", func(t *testing.T) {
		chatter(t)
		t.Error("harness: buried")
		chatter(t)
	})
	t.Run("Printed", func(t *testing.T) {
		fmt.Println("har\x1b[1mness: printed")
		t.Fail()
	})
	t.Run("LongLine", func(t *testing.T) {
		t.Error(strings.Repeat("x", 300_000), "dial was refused", strings.Repeat("y", 300_000))
	})
	t.Run("TwoLines", func(t *testing.T) { t.Error("dial\nrefused") })
	t.Run("Passes", func(t *testing.T) { t.Log("harness: fine") })
	t.Run("Skips", func(t *testing.T) { t.Skip("harness: skipped") })
	t.Run("Other", func(t *testing.T) { t.Error("not the harness: the broker") })
	t.Run("Parent", func(t *testing.T) {
		t.Run("Child", func(t *testing.T) { t.Fail() })
		t.Error("harness: parent")
	})
	t.Run("Parallel", func(t *testing.T) {
		turn := make(chan bool)
		t.Run("Prints", func(t *testing.T) {
			t.Parallel()
			turn <- true
			<-turn
			fmt.Println("harness: after another spoke")
			turn <- true
			t.Fail()
		})
		t.Run("Speaks", func(t *testing.T) {
			t.Parallel()
			<-turn
			t.Log("dial refused")
			turn <- true
			<-turn
		})
	})
}

// TestPolls fails with ERROR among lines that are always the same, but for their numbers.
func TestPolls(t *testing.T) {
	polls, _ := strconv.Atoi(os.Getenv("POLLS"))
	t.Log("working in", t.TempDir(), "with", os.Getenv("TOKEN"))
	t.Log(strings.Repeat("a long start ", 200))
	for i := range polls {
		t.Logf("poll %d: nothing yet", i)
	}
	fmt.Println(os.Getenv("PRINT"))
	t.Error(os.Getenv("ERROR"))
	t.Log(strings.Repeat("a long end ", 200))
}

// TestCrowd fails beside a test that prints PRINT, under a parent that fails too if CLEANUP is set.
func TestCrowd(t *testing.T) {
	t.Log("connected")
	t.Cleanup(func() {
		if text := os.Getenv("CLEANUP"); text != "" {
			t.Error(text)
		}
	})
	turn := make(chan bool)
	t.Run("Fails", func(t *testing.T) {
		t.Parallel()
		<-turn
		t.Error("mine")
		turn <- true
		<-turn
	})
	t.Run("Prints", func(t *testing.T) {
		t.Parallel()
		turn <- true
		<-turn
		fmt.Println(os.Getenv("PRINT"))
		turn <- true
	})
}
