//go:build !linux && !darwin

package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Nothing starts on other systems, so there is nothing to find or to end either.

var errUnsupported = errors.New("confrun runs tests on Linux and macOS only; on Windows, use WSL")

func startInGroup(*exec.Cmd) error           { return errUnsupported }
func tryLock(*os.File) (bool, error)         { return false, errUnsupported }
func signalGroup(int, syscall.Signal)        {}
func signalOf(*os.ProcessState) string       { return "" }
func bootID() string                         { return "" }
func awaitExit(int)                          {}
func table() []process                       { return nil }
func inspect(int) (process, bool)            { return process{}, false }
func hasVariable(int, string) bool           { return false }
func readWithoutWaiting(uintptr, []byte) int { return 0 }
func widen(*os.File)                         {}
