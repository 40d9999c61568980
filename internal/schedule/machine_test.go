package schedule

import (
	"testing"
	"time"
)

func TestEitherClockShowsASleep(t *testing.T) {
	for name, c := range map[string]struct {
		monotonic, wall time.Duration
		slept           bool
	}{
		"busy":      {time.Second, time.Second, false},
		"stopped":   {time.Minute, time.Minute, true},
		"suspended": {machineTick, time.Hour, true},
		"set back":  {machineTick, -time.Hour, true},
	} {
		if got := clockFault(c.monotonic, c.wall); (got != "") != c.slept {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
