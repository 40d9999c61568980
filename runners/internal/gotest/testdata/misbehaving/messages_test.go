package suite

import (
	"fmt"
	"strings"
	"testing"
)

// Each case last speaks from the line that is marked with its name.

func receive(t *testing.T) {
	t.Helper()
	t.Fatal("the message never arrived")
}

func TestMessages(t *testing.T) {
	t.Run("Logged", func(t *testing.T) {
		t.Log("expected a failure")
		fmt.Println("printed")
		t.Errorf("got %d\nand a second line", 1)
		t.Error("a later error") // Logged
	})
	t.Run("Helper", func(t *testing.T) {
		receive(t) // Helper
	})
	t.Run("Parallel", func(t *testing.T) {
		turn := make(chan bool)
		t.Run("Quiet", func(t *testing.T) {
			t.Parallel()
			<-turn
			t.Log("want nothing")
			turn <- true
		})
		t.Run("Loud", func(t *testing.T) {
			t.Parallel()
			turn <- true
			<-turn
			t.Error("mine") // Parallel/Loud
		})
	})
	t.Run("Noise", func(t *testing.T) {
		noise := func() {
			for i := range 2000 {
				t.Log("poll", i) // Noise
			}
		}
		noise()
		t.Error("\x1b[31mburied\x1b[0m\x00")
		noise()
	})
	t.Run("Skipped", func(t *testing.T) {
		t.Skip("no such feature") // Skipped
	})
	t.Run("Long", func(t *testing.T) {
		t.Fatal("start " + strings.Repeat("é", 500_000) + " end") // Long
	})
}

func TestRace(t *testing.T) {
	shared, done := 0, make(chan bool)
	bump := func() {
		shared++ // Race
	}
	go func() {
		bump()
		close(done)
	}()
	bump()
	<-done
}
