package conformance

import (
	"cmp"
	"os"
	"testing"
	"time"
)

const (
	// defaultGiveUp is how long a test waits for the message that its behaviour promises.
	defaultGiveUp = 20 * time.Second
	// setUpLimit is how long the broker may take over anything else. GIVE_UP_AFTER leaves it alone,
	// so that a short wait cannot turn a slow start into a failed behaviour.
	setUpLimit = 90 * time.Second
	// zeroDelayLimit is part of FR-15 itself, so nothing shortens or lengthens it.
	zeroDelayLimit = 5 * time.Second
	// delay is what the delay tests ask for.
	delay = time.Second
)

// Never is a GiveUpAfter that makes tests wait for a missing message until they are killed.
const Never = 100 * 365 * 24 * time.Hour

func (s setting) giveUpAfter(t *testing.T) time.Duration {
	t.Helper()
	text := os.Getenv("GIVE_UP_AFTER")
	if text == "" {
		return cmp.Or(s.GiveUpAfter, defaultGiveUp)
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit <= 0 {
		t.Fatalf("harness: GIVE_UP_AFTER is %q; it must be a duration above zero, such as 3s", text)
	}
	return limit
}
