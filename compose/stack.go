package compose

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"sync/atomic"

	"github.com/confrun/confrun/compose/internal/containers"
	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/logs"
)

const maxMessage = 1500

// Stack is one ready copy of a plan's stack, which no other run uses until Release or Discard.
type Stack struct {
	host     *Host
	copy     *kind.Copy
	broker   kind.Broker
	services *containers.Project // nil unless the broker is made of containers

	checks    []kind.Check
	guesses   []*guess
	answers   *answers
	alarmLogs []*alarmLog
	isReady   atomic.Bool

	watches      atomic.Int32 // how many are open
	latestOutage atomic.Pointer[outage]

	worn   latch // the stack may serve, but has had a fault after which no attempt begins on it
	lost   latch // the parent of worn
	harmed latch // the parent of lost, for a loss that no restart by a test explains
	// leftToTests says that the tests were given a cluster that nobody had formed.
	leftToTests, formedByTests atomic.Bool

	stopFollowing func()
	leaveOnce     sync.Once
}

// Env gives the stack's variables and then extra ones, expanded, as NAME=value.
func (s *Stack) Env(extra map[string]string) ([]string, error) { return s.copy.Env(extra) }

// Images gives each service's image@digest. The digest of a built image is that of what it is built from.
func (s *Stack) Images() map[string]string { return maps.Clone(s.copy.Images) }

// Secrets gives each value of the variables under `secrets`, those in `.env` and the compose files included, of
// those there that look secret, and the probes' passwords.
func (s *Stack) Secrets() []string {
	secrets := append(probePasswords(s.copy.Spec), s.copy.GuessedSecrets...)
	for _, name := range s.copy.Spec.Secrets {
		own, _ := s.copy.Expand(s.copy.Spec.Env[name])
		secrets = append(secrets, os.Getenv(name), own)
		if s.copy.Values != nil {
			secrets = append(secrets, s.copy.Values(name)...)
		}
	}
	return secrets
}

// Release removes the stack, even if ctx is cancelled. Under Keep it leaves it up instead, unless it
// is lost or fresh.
func (s *Stack) Release(ctx context.Context) error {
	return s.leave(ctx, s.host.options.Keep && !s.copy.Spec.Fresh)
}

// Discard removes the stack, even under Keep and if ctx is cancelled.
func (s *Stack) Discard(ctx context.Context) error { return s.leave(ctx, false) }

func (s *Stack) leave(ctx context.Context, keep bool) (err error) {
	s.leaveOnce.Do(func() {
		defer s.copy.Locks.Release()
		s.stopFollowing()
		if s.isExternal() {
			return
		}
		record := s.copy.Record
		if keep && s.worn.Err() == nil {
			if err = record.Keep(); err == nil {
				return
			}
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), kind.CleanUpTime)
		defer cancel()
		_, removeErr := s.host.store.Remove(ctx, record)
		if err = errors.Join(err, removeErr); record.Creating {
			record.Creating = removeErr != nil
			_ = record.Save() // an overloaded engine may yet create something, so the next Sweep looks again
		}
	})
	return err
}

// isExternal reports whether confrun has started nothing for the stack.
func (s *Stack) isExternal() bool { return s.copy.Record == nil }

func (s *Stack) notify(format string, args ...any) {
	if notify := s.host.options.Notify; notify != nil {
		notify(s.copy.Spec.Name, s.sanitise(fmt.Sprintf(format, args...)))
	}
}

func (s *Stack) describe(fault error) string {
	return s.sanitise(fmt.Sprintf("stack %s: %v", s.copy.Spec.Name, fault))
}

// sanitise makes a message safe to show.
func (s *Stack) sanitise(message string) string {
	return logs.NewRedactor(s.Secrets()).Redact(logs.Clean(message, maxMessage))
}
