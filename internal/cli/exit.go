package cli

import "fmt"

// The exit codes. An error that names none is exitNoResult.
const (
	exitOK          = 0
	exitFailure     = 1
	exitUsage       = 2
	exitNoResult    = 3
	exitRefused     = 4
	exitInterrupted = 130
)

type exitError struct {
	code int
	err  error // nil when the command's output has said it all
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit %d", e.code)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// withExit ends the command with a code, printing err unless it is nil.
func withExit(code int, err error) error {
	if code == exitOK && err == nil {
		return nil
	}
	return &exitError{code: code, err: err}
}

func usagef(format string, args ...any) error {
	return withExit(exitUsage, fmt.Errorf(format, args...))
}
