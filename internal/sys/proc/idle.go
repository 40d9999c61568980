package proc

import (
	"fmt"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
)

// CPUTime gives the time that all cores have spent since the machine started, and how much of that they were idle. Both
// are 0 where the system does not tell.
func CPUTime() (total, idle time.Duration) {
	const tick = 10 * time.Millisecond
	var user, nice, system, unused, waiting, interrupts, soft, stolen time.Duration
	head, _ := files.Head("/proc/stat", 256)
	_, _ = fmt.Sscanf(string(head), "cpu %d %d %d %d %d %d %d %d", &user, &nice, &system, &unused, &waiting, &interrupts, &soft, &stolen)
	return (user + nice + system + unused + waiting + interrupts + soft + stolen) * tick, (unused + waiting) * tick
}

// IdleOver waits, and gives the share of that time in which the cores were idle. Where the system does not tell, that is all of it.
func IdleOver(wait time.Duration) float64 {
	totalBefore, idleBefore := CPUTime()
	time.Sleep(wait)
	if total, idle := CPUTime(); total > totalBefore {
		return float64(idle-idleBefore) / float64(total-totalBefore)
	}
	return 1
}
