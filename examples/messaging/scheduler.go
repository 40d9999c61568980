package messaging

import (
	"context"
	"sync"
	"time"
)

// Scheduler runs jobs later, for brokers that cannot hold a message back.
type Scheduler interface {
	Schedule(delay time.Duration, job func(context.Context) error)
}

// Timers is a Scheduler in memory: jobs that are still waiting at Stop are lost.
type Timers struct {
	ctx     context.Context
	cancel  context.CancelFunc
	onError func(error)
	jobs    sync.WaitGroup
}

// NewTimers makes a scheduler that tells onError of each job that fails.
func NewTimers(onError func(error)) *Timers {
	ctx, cancel := context.WithCancel(context.Background())
	return &Timers{ctx: ctx, cancel: cancel, onError: onError}
}

// Schedule runs the job once the delay is over.
func (s *Timers) Schedule(delay time.Duration, job func(context.Context) error) {
	s.jobs.Go(func() {
		select {
		case <-s.ctx.Done():
		case <-time.After(delay):
			if err := job(s.ctx); err != nil && s.ctx.Err() == nil {
				s.onError(err)
			}
		}
	})
}

// Stop drops the waiting jobs and waits for the running ones.
func (s *Timers) Stop() {
	s.cancel()
	s.jobs.Wait()
}
