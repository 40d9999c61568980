//go:build linux || darwin

package proc

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func startInGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}

func signalGroup(leader int, signal syscall.Signal) {
	_ = unix.Kill(-leader, signal) // fails only for a group with no one left to signal
}

func signalOf(state *os.ProcessState) string {
	if state == nil {
		return ""
	}
	status, _ := state.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		return ""
	}
	return cmp.Or(unix.SignalName(status.Signal()), status.Signal().String())
}

func tryLock(file *os.File) (bool, error) {
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

// readWithoutWaiting gives less than 0 if the pipe is empty.
func readWithoutWaiting(pipe uintptr, buffer []byte) int {
	n, _ := unix.Read(int(pipe), buffer)
	return n
}
