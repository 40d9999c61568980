package suite

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// Each case's first real error is on the line that is marked with its name.

func note(t *testing.T, text string) {
	t.Helper()
	t.Log(text)
}

func receive(t *testing.T) {
	t.Helper()
	t.Fatal("the message never arrived")
}

func TestMessages(t *testing.T) {
	t.Run("Logged", func(t *testing.T) {
		t.Cleanup(func() {
			t.Log("closing: no error")
		})
		t.Log("expected a failure:", errors.New("t.Fatal(").Error())
		t.Errorf("got %d\nand a second line", 1) // Logged
		t.Error("a later error")
	})
	t.Run("Helper", func(t *testing.T) {
		defer func() {
			note(t, "closing")
		}()
		note(t, "connecting")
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
			for range 2000 {
				t.Log("want", strings.Repeat("x", 200))
			}
			fmt.Print(strings.Repeat("y", 1<<20))
		}
		noise()
		t.Error("\x1b[31mburied\x1b[0m\x00") // Noise
		noise()
	})
	t.Run("Skipped", func(t *testing.T) {
		t.Cleanup(func() {
			t.Log("closing")
		})
		t.Log("connecting")
		t.Skip("no such feature") // Skipped
	})
	t.Run("Long", func(t *testing.T) {
		t.Fatal(strings.Repeat("é", 5000)) // Long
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
