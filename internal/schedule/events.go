package schedule

import (
	"sync"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/plan"
)

// Step is what an Event announces.
type Step int

// The steps of a run.
const (
	Notice Step = iota
	BuildStarted
	BuildEnded
	StackStarting
	StackReady
	StackFailed
	StackAbandoned // its start was cancelled
	AttemptStarted
	AttemptEnded // its record is on disk
	Recorded     // one unit's first attempt has ended; it comes after UnitEnded if no re-run is due
	UnitEnded    // nothing more of the unit will run
)

// Event is one step of a run.
type Event struct {
	Step    Step
	At      time.Time
	Name    string          // the stack's, or for a build the transport's
	Unit    plan.Unit       // of an attempt, narrowed to what it runs; or the unit that ended
	Message string          // a notice, or why an attempt is a re-run
	Record  *attempt.Record // the one that was Recorded
}

// mailbox hands events to one goroutine. Sending never waits, so a stuck terminal delays no kill.
type mailbox struct {
	mu      sync.Mutex
	waiting []Event
	arrived chan struct{}
	drained chan struct{}
}

func newMailbox(deliver func(Event)) *mailbox {
	m := &mailbox{arrived: make(chan struct{}, 1), drained: make(chan struct{})}
	go func() {
		defer close(m.drained)
		for range m.arrived {
			m.mu.Lock()
			events := m.waiting
			m.waiting = nil
			m.mu.Unlock()
			for _, event := range events {
				deliver(event)
			}
		}
	}()
	return m
}

func (m *mailbox) send(event Event) {
	event.At = time.Now()
	m.mu.Lock()
	m.waiting = append(m.waiting, event)
	m.mu.Unlock()
	select {
	case m.arrived <- struct{}{}:
	default:
	}
}

// close returns once every event has been delivered.
func (m *mailbox) close() {
	close(m.arrived)
	<-m.drained
}
