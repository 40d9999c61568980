package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Fields of /proc/PID/stat, counted from the one after the command's name, and two of its flags.
const (
	statState          = 0
	statParent         = 1
	statGroup          = 2
	statFlags          = 6
	statThreads        = 17
	statStarted        = 19
	statEnvironmentEnd = 48

	flagExiting      = 0x4
	flagKernelThread = 0x200000
)

// bootID also names the namespace, since a container's process ids mean nothing outside it.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return strings.TrimSpace(string(id)) + " " + namespace
})

// awaitExit waits for a child to exit, and leaves it unreaped.
func awaitExit(pid int) {
	var info unix.Siginfo
	for {
		if err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT, nil); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func table() []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, found := inspect(pid); found {
				all = append(all, p)
			}
		}
	}
	return all
}

func inspect(pid int) (process, bool) {
	fields := stat(pid)
	if fields == nil {
		return process{}, false
	}
	p := process{pid: pid}
	p.parent, _ = strconv.Atoi(fields[statParent])
	p.group, _ = strconv.Atoi(fields[statGroup])
	p.started, _ = strconv.ParseUint(fields[statStarted], 10, 64)
	// The first thread shows as a zombie while the others still run and hold their ports.
	p.dead = fields[statState] == "X" || fields[statState] == "Z" && fields[statThreads] == "1"
	return p, true
}

// stat uses bare system calls, since it runs for every process on the machine after every child.
func stat(pid int) []string {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	var buffer [2048]byte
	n, _ := unix.Read(fd, buffer[:])
	_ = unix.Close(fd)
	line := buffer[:max(n, 0)]
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	if len(fields) <= statEnvironmentEnd {
		return nil
	}
	return fields
}

// hasVariable waits for a process that is in the middle of exec, when its environment reads as empty.
func hasVariable(pid int, variable string) bool {
	path := "/proc/" + strconv.Itoa(pid) + "/environ"
	environment, err := os.ReadFile(path)
	if err == nil && len(environment) == 0 {
		for waited := 0; waited < 200 && inExec(pid); waited++ {
			time.Sleep(time.Millisecond)
		}
		environment, _ = os.ReadFile(path)
	}
	return bytes.Contains(environment, []byte(variable))
}

func inExec(pid int) bool {
	fields := stat(pid)
	if fields == nil {
		return false
	}
	flags, _ := strconv.ParseUint(fields[statFlags], 10, 64)
	return flags&(flagExiting|flagKernelThread) == 0 && fields[statEnvironmentEnd] == "0"
}

// widen may be refused, which costs only speed.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, pipeSize) }
