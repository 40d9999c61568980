// Package compose gives one stack's life: up, ready, watch, down.
package compose

import (
	"context"
	"errors"

	"github.com/confrun/confrun/plan"
)

// Options configure a Host.
type Options struct {
	Root, StateDir, Processes string
	Keep, Isolate             bool
	Notify                    func(stack, message string)
}

// Host starts stacks.
type Host struct{}

// Stack is a ready stack.
type Stack struct{}

// Watch follows a stack through one attempt.
type Watch struct{}

// StartError says why a stack did not become ready.
type StartError struct {
	Stack                 string
	Blocked, PastRequires bool
	Err                   error
}

var errUnbuilt = errors.New("stacks are not built yet")

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

func NewHost(Options) *Host                  { return &Host{} }
func (h *Host) Engine(context.Context) error { return errUnbuilt }
func (h *Host) Start(context.Context, *plan.Stack) (*Stack, error) {
	return nil, &StartError{Err: errUnbuilt}
}
func (h *Host) Sweep(context.Context, bool) ([]string, error) { return nil, nil }
func (h *Host) Close()                                        {}
func (s *Stack) Env(map[string]string) ([]string, error)      { return nil, errUnbuilt }
func (s *Stack) Images() map[string]string                    { return nil }
func (s *Stack) Watch(context.Context) (*Watch, error)        { return nil, errUnbuilt }
func (s *Stack) Release(context.Context) error                { return errUnbuilt }
func (s *Stack) Discard(context.Context) error                { return errUnbuilt }
func (w *Watch) Lost() <-chan struct{}                        { return nil }
func (w *Watch) End(brokerLogPath string) (loss string)       { return "" }
func SourceFiles(root string, stack *plan.Stack) []string     { return nil }
