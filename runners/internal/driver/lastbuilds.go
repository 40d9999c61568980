package driver

import (
	"slices"
	"sync"
	"time"
)

// LastBuilds remembers the `build` command that last succeeded in each folder during a run. Transports that share one run it once,
// since a second would rewrite the files that the first one's tests are loading.
type LastBuilds struct {
	mu       sync.Mutex
	byFolder map[string]lastBuild
}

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
	l.mu.Lock()
	last := l.byFolder[folder]
	l.mu.Unlock()
	if slices.Equal(last.command, command) {
		return last.started, nil
	}
	last = lastBuild{command, time.Now()}
	if err = run(); err != nil {
		last.command = nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byFolder == nil {
		l.byFolder = map[string]lastBuild{}
	}
	l.byFolder[folder] = last
	return last.started, err
}
