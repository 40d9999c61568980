package driver

import (
	"slices"
	"sync"
	"time"
)

// LastBuilds remembers the `build` command that last succeeded in each folder during a run. Transports that share one run it once,
// since a second would rewrite the files that the first one's tests are loading.
type LastBuilds struct{ byFolder sync.Map }

type lastBuild struct {
	command []string
	started time.Time
}

// Once calls run unless command, with its variables, is the folder's last build. It gives the time at which that build started.
// The caller keeps the builds of one folder apart. A nil LastBuilds remembers nothing.
func (l *LastBuilds) Once(folder string, command []string, run func() error) (started time.Time, err error) {
	if l == nil {
		l = new(LastBuilds)
	}
	stored, _ := l.byFolder.Load(folder)
	if last, isKnown := stored.(lastBuild); isKnown && slices.Equal(last.command, command) {
		return last.started, nil
	}
	l.byFolder.Delete(folder)
	started = time.Now()
	if err = run(); err == nil {
		l.byFolder.Store(folder, lastBuild{command, started})
	}
	return started, err
}
