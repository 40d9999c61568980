// Package exit lets an error carry the exit code that it calls for.
package exit

import "fmt"

// Code is one of confrun's exit codes.
type Code int

// The exit codes. An error that names none is NoResult.
const (
	OK          Code = 0
	Failure     Code = 1
	Usage       Code = 2
	NoResult    Code = 3
	Refused     Code = 4
	Interrupted Code = 130
)

// Error ends a command with a code.
type Error struct {
	Code Code
	Err  error // nil when the command's output has said it all
}

func (e *Error) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit %d", e.Code)
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// With ends a command with a code, printing err unless it is nil. A command that would have succeeded but
// for err has no result.
func With(code Code, err error) error {
	if code == OK {
		return err
	}
	return &Error{code, err}
}

// AsUsage marks an error, if there is one, as a mistake in the command line or the config.
func AsUsage(err error) error {
	if err == nil {
		return nil
	}
	return With(Usage, err)
}

// Usagef reports a mistake in the command line.
func Usagef(format string, args ...any) error { return With(Usage, fmt.Errorf(format, args...)) }
