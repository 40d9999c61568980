package probe

import (
	"errors"
	"fmt"
)

// These are the ways in which a broker does not answer.
var (
	ErrSilent     = errors.New("no answer came") // it may only be busy
	ErrNoListener = errors.New("nothing listens there")
	ErrClosed     = errors.New("the port accepts, and then closes without an answer")
)

// WrongProtocol is the answer of something other than the broker.
type WrongProtocol struct{ error }

// unaskedError is the answer of a living broker that does not let the probe find out whether it serves. Tests may
// have rights that the probe lacks, so they can start, but nothing vouches for their failures.
type unaskedError struct{ error }

func unasked(why, advice string) error { return unaskedError{fmt.Errorf("%s: %s", why, advice)} }

func notPermitted(what string) error {
	return unasked("the probe's account may not "+what, "give the probe a `user` who may, or add a `command` probe")
}

func needsAccount() error {
	return unasked("the broker wants a login, which this probe cannot give", "add a `command` probe that has one")
}

// IsUnasked reports whether a check's error is an unaskedError.
func IsUnasked(err error) bool {
	_, is := errors.AsType[unaskedError](err)
	return is
}

// Permanent is an error that waiting will not change.
type Permanent struct{ error }

func (p Permanent) Unwrap() error { return p.error }

// GiveUp makes a Permanent.
func GiveUp(format string, args ...any) error { return Permanent{fmt.Errorf(format, args...)} }

// NotServing is the answer of a living broker that would refuse a test's work.
type NotServing struct {
	error
	Unformed bool // it is a cluster that waits for somebody to form it
	Login    bool // it turns the credentials down
	Alarm    bool // it blocks publishers for want of memory or disk space
}

func notServing(format string, args ...any) error {
	return NotServing{error: fmt.Errorf(format, args...)}
}

// Refusal gives the NotServing in a check's error, or the zero one.
func Refusal(err error) NotServing {
	found, _ := errors.AsType[NotServing](err)
	return found
}

// Answered reports whether a check found a living broker, serving or not.
func Answered(err error) bool { return err == nil || Refusal(err).error != nil || IsUnasked(err) }

func wrongProtocol(protocol string, answer []byte) error {
	return WrongProtocol{fmt.Errorf("the answer %.40q is not %s", answer, protocol)}
}
