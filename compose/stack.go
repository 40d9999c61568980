package compose

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/confrun/confrun/compose/internal/turn"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// cleanUpTime bounds what goes on after a context was cancelled.
const cleanUpTime = 2 * time.Minute

// Stack is one ready copy of a plan's stack, which no other run uses until Release or Discard.
type Stack struct {
	host   *Host
	spec   *plan.Stack
	broker broker
	checks []check
	images map[string]string
	values func(variable string) []string // of the compose files' variables

	record *record // nil for a stack that is already running
	turns  []*turn.Turn

	lost   *latch
	harmed *latch // a loss that no restart explains
	gap    atomic.Pointer[gap]
	// leftToTests says that the tests were given a cluster that nobody had formed.
	leftToTests, formedByTests atomic.Bool
	alarmLogs                  []*alarmLog

	unfollow  func()
	leaveOnce sync.Once
}

// broker is what differs between containers, a process and something already running.
type broker interface {
	placeholders() map[string]any
	// check makes a probe ready to run.
	check(probe plan.Probe) (check, error)
	// trouble says what has stopped, as of now; "" if nothing has.
	trouble(ctx context.Context) string
	// follow waits for trouble, and gives "" if ctx ends first.
	follow(ctx context.Context) string
	// audit is trouble made thorough: it also finds what has passed, or has only just happened.
	audit(ctx context.Context, probed []check) string
	// lastLines is the end of a service's log, ready to follow a sentence.
	lastLines(ctx context.Context, service string) string
	// logFromNow gives a function that writes what the broker has logged since.
	logFromNow() func(ctx context.Context, out io.Writer)
	// alarmLogs gives the logs in which a RabbitMQ would tell of an alarm.
	alarmLogs() []*alarmLog
	// commands gives the command line of each of the stack's processes.
	commands(ctx context.Context) ([]string, error)
}

// Env gives the stack's variables and then extra ones, expanded, as NAME=value.
func (s *Stack) Env(extra map[string]string) ([]string, error) {
	var pairs []string
	for _, variables := range []map[string]string{s.spec.Env, extra} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			value, err := s.expand(variables[name])
			if err != nil {
				return nil, fmt.Errorf("env %s: %w", name, err)
			}
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs, nil
}

// Images gives each service's image@digest.
func (s *Stack) Images() map[string]string { return maps.Clone(s.images) }

// Release removes the stack, even if ctx is cancelled. Under Keep it leaves it up instead, unless it
// is lost or fresh.
func (s *Stack) Release(ctx context.Context) error {
	return s.leave(ctx, s.host.options.Keep && !s.spec.Fresh)
}

// Discard removes the stack, even under Keep and if ctx is cancelled.
func (s *Stack) Discard(ctx context.Context) error { return s.leave(ctx, false) }

func (s *Stack) leave(ctx context.Context, keep bool) (err error) {
	s.leaveOnce.Do(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
		defer cancel()
		if s.unfollow != nil {
			s.unfollow()
		}
		if s.record != nil {
			if keep = keep && s.lossSoFar() == ""; keep {
				err = s.record.keep()
			}
			if !keep || err != nil {
				cutShort := s.record.Creating
				_, removeErr := s.host.remove(ctx, s.record)
				if err = errors.Join(err, removeErr); cutShort {
					_ = s.record.save() // an overloaded engine may yet create something, so the next Sweep looks again
				}
			}
		}
		for _, turn := range s.turns {
			turn.End()
		}
	})
	return err
}

// unplaceable is a placeholder's error that is clearer without the template's account of it.
type unplaceable struct{ error }

func (s *Stack) expand(template string) (string, error) {
	funcs := s.broker.placeholders()
	funcs["env"] = os.Getenv
	text, err := plan.Expand(template, funcs)
	if cause, found := errors.AsType[unplaceable](err); found {
		err = cause.error
	}
	return text, err
}

func (s *Stack) expandAll(templates []string) ([]string, error) {
	words := make([]string, len(templates))
	for i, template := range templates {
		var err error
		if words[i], err = s.expand(template); err != nil {
			return nil, err
		}
	}
	return words, nil
}

// addressPlaceholders makes {{address}}, {{host}} and {{port}}.
func addressPlaceholders(find func(service string, port int) (string, int, error)) map[string]any {
	return map[string]any{
		"address": func(service string, port int) (string, error) {
			host, published, err := find(service, port)
			return joinHostPort(host, published), err
		},
		"host": func(service string, port int) (string, error) {
			host, _, err := find(service, port)
			return host, err
		},
		"port": func(service string, port int) (int, error) {
			_, published, err := find(service, port)
			return published, err
		},
	}
}

func joinHostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

func (s *Stack) notify(format string, args ...any) {
	if notify := s.host.options.Notify; notify != nil {
		notify(s.spec.Name, s.plain(fmt.Sprintf(format, args...)))
	}
}

// plain makes a message safe to show.
func (s *Stack) plain(message string) string {
	return logs.NewRedactor(s.Secrets()).Redact(logs.Clean(message, maxMessage))
}

// Secrets gives each value of the variables under `secrets`, those in `.env` and the compose files included.
func (s *Stack) Secrets() []string {
	var secrets []string
	for _, name := range s.spec.Secrets {
		own, _ := s.expand(s.spec.Env[name])
		secrets = append(secrets, os.Getenv(name), own)
		if s.values != nil {
			secrets = append(secrets, s.values(name)...)
		}
	}
	return secrets
}
