package schedule

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

const (
	// glance is the least time between two looks at the files. It also lets a save of several files finish.
	glance = 15 * time.Millisecond
	// wholeLook is the time after which the sources are read again in any case, for a file in a folder that was empty.
	wholeLook = 2 * time.Second
)

// Watch waits for changes to the sources of a scope's units. It looks at the files' times, which needs no
// handles and works on any mount.
type Watch struct {
	scope  Scope
	notef  func(format string, args ...any)
	reopen func() (*project.Project, error)

	last      *project.Project // as of the newest round
	readAt    time.Time
	paths     []string
	stacks    []string // the names of those that its rounds may have kept
	complaint string
	ranAgain  map[string]bool // by unit: for an edit that left no change
}

// NewWatch starts from a project that has not read its sources yet.
func NewWatch(ctx context.Context, scope Scope, p *project.Project, reopen func() (*project.Project, error)) (*Watch, error) {
	w := &Watch{scope: scope, notef: scope.Notef, reopen: reopen, last: p, readAt: time.Now(), ranAgain: map[string]bool{}}
	w.scope.Notef = func(string, ...any) {} // the first round has said it all
	_, err := w.read(ctx, p)
	return w, err
}

func (w *Watch) read(ctx context.Context, p *project.Project) ([]plan.Unit, error) {
	units, err := w.scope.Pick(p)
	if err != nil {
		return nil, err
	}
	w.scope.DoWithoutDocker(ctx, p, units, nil)
	if err := p.ReadSources(units); err != nil {
		return nil, err
	}
	w.paths = p.Watched(units)
	for _, unit := range units {
		if unit.Stack != nil && !slices.Contains(w.stacks, unit.Stack.Name) {
			w.stacks = append(w.stacks, unit.Stack.Name)
		}
	}
	return units, nil
}

// Next waits for a change, and gives the project as it then is and the units that the change affects, with those that
// last failed first. It gives nil once ctx has ended.
func (w *Watch) Next(ctx context.Context) (*project.Project, []Job) {
	for w.awaitTouch(ctx) {
		w.readAt = time.Now()
		p, err := w.reopen()
		var units []plan.Unit
		if err == nil {
			units, err = w.read(ctx, p)
		}
		if err != nil { // as a config is while someone edits it
			if err.Error() != w.complaint {
				w.notef("%v", err)
			}
			w.complaint = err.Error()
			continue
		}
		var failed, others []Job
		for _, unit := range units {
			switch change := cmp.Or(p.ChangeFrom(w.last.Checkout, unit), w.putBack(p, unit)); {
			case change == "":
				continue
			case failed == nil && others == nil:
				w.notef("%s", change)
			}
			if wentWrong(p.Latest(unit)) {
				failed = append(failed, Job{Unit: unit, First: true})
			} else {
				others = append(others, Job{Unit: unit})
			}
		}
		if w.last, w.complaint = p, ""; len(failed)+len(others) > 0 {
			return p, append(failed, others...)
		}
	}
	return nil, nil
}

// putBack names a file that voided the unit's last round and is as it was again. It does so once in a row, since
// the tests themselves may write that file in every round.
func (w *Watch) putBack(p *project.Project, unit plan.Unit) string {
	latest := p.Latest(unit)
	if latest == nil || latest.Edited == "" {
		delete(w.ranAgain, unit.ID)
		return ""
	}
	if w.ranAgain[unit.ID] {
		return ""
	}
	w.ranAgain[unit.ID] = true
	return latest.Edited + " was written during the last round"
}

func wentWrong(r *attempt.Record) bool {
	if r == nil {
		return false
	}
	cause, _ := verdict.Ending(r)
	return cause != "" || r.ExitCode != 0
}

// awaitTouch spends at most a tenth of its time looking, however many files there are.
func (w *Watch) awaitTouch(ctx context.Context) bool {
	for waiting := time.Now(); ; {
		began := time.Now()
		// A file's clock may lag a tick behind.
		touched := files.TouchedSince(w.readAt.Add(-glance/3*2), w.paths)
		pause := max(glance, 10*time.Since(began))
		if touched || time.Since(waiting) > max(wholeLook, 10*pause) {
			touched, pause = true, glance
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
		if touched {
			return true
		}
	}
}

// RemoveStacks removes the stacks that the rounds kept.
func (w *Watch) RemoveStacks(ctx context.Context) error {
	host := newHost(w.last, compose.Options{})
	defer host.Close()
	return host.RemoveKept(ctx, w.stacks)
}
