package proc

import (
	"bytes"
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const stateZombie = 5 // SZOMB in sys/proc.h

var bootID = sync.OnceValue(func() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
})

// awaitExit waits for a child to exit, and leaves it unreaped. The table has the last word, since a
// kqueue refuses a process that is already on its way out.
func awaitExit(pid int) {
	if queue, err := unix.Kqueue(); err == nil {
		unix.CloseOnExec(queue)
		exit := []unix.Kevent_t{{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD | unix.EV_ONESHOT, Fflags: unix.NOTE_EXIT}}
		for {
			if _, err := unix.Kevent(queue, exit, make([]unix.Kevent_t, 1), nil); !errors.Is(err, unix.EINTR) {
				break
			}
		}
		_ = unix.Close(queue)
	}
	for {
		if p, found := inspect(pid); !found || p.dead {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func table() []process {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]process, len(rows))
	for i := range rows {
		all[i] = processOf(&rows[i])
	}
	return all
}

func inspect(pid int) (process, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return processOf(row), true
}

func processOf(row *unix.KinfoProc) process {
	return process{
		pid:     int(row.Proc.P_pid),
		parent:  int(row.Eproc.Ppid),
		group:   int(row.Eproc.Pgid),
		started: uint64(row.Proc.P_starttime.Nano()),
		dead:    row.Proc.P_stat == stateZombie,
	}
}

func hasVariable(pid int, variable string) bool {
	argumentsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argumentsAndEnvironment, []byte(variable))
}

// widen does nothing, since macOS sizes a pipe by itself.
func widen(*os.File) {}
