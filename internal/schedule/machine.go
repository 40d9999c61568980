package schedule

import (
	"cmp"
	"fmt"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
)

const (
	machineTick = 200 * time.Millisecond
	// longestStall is well over what busy cores make a sleeping thread wait, and under a test's usual patience.
	longestStall = 2 * time.Second
)

// watchMachine looks at the clock, and at the disks of the folders, until end is called. end says in a sentence what
// may have spoiled a test meanwhile, or gives "".
func watchMachine(folders ...string) (end func() string) {
	stop, found := make(chan struct{}), make(chan string)
	last := time.Now()
	go func() {
		var fault string
		for ticks, ended := time.Tick(machineTick), false; !ended; {
			select {
			case <-ticks:
			case <-stop:
				ended = true
			}
			now := time.Now()
			fault, last = cmp.Or(fault, clockFault(now.Sub(last), now.Round(0).Sub(last)), diskFault(folders)), now
		}
		found <- fault
	}()
	return func() string {
		close(stop)
		return <-found
	}
}

// clockFault takes the time between two looks on both clocks, since the monotonic one stands still in a suspended machine.
func clockFault(monotonic, wall time.Duration) string {
	if gap := max(monotonic, wall.Abs()); gap > longestStall {
		return fmt.Sprintf("the clock jumped by %v while the tests ran: the machine slept or stalled, or its time was set", gap.Round(time.Second))
	}
	return ""
}

func diskFault(folders []string) string {
	for _, folder := range folders {
		if files.DiskIsFull(folder) {
			return "the disk that holds " + folder + " was full while the tests ran"
		}
	}
	return ""
}
