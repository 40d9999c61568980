// Package traffic sees when this machine's processes speak to some ports, whatever language they are written in.
package traffic

import (
	"maps"
	"os"
	"sync"
	"time"
)

// Use is traffic to a port, at some time while a journal grew from one length to another.
type Use struct {
	Port     int
	From, To int64
}

// connection is known by its ports, which are the same at both ends and after it has closed.
type connection struct{ client, server int }

// Ports are those to watch. Only connections to this machine count, unless Remote is set.
type Ports struct {
	Numbers map[int]bool
	Remote  bool
}

// Watcher follows the ports from Watch until Stop.
type Watcher struct {
	ports         Ports
	journal, seen string
	sent, older   map[connection]uint64 // older are those from before the watch, such as confrun's own probes
	length        int64
	stop, done    chan struct{}

	mutex sync.Mutex
	uses  []Use
	last  time.Time
}

// Watch starts to watch. It keeps the file seen as long as the part of the journal whose traffic it has looked at.
// It fails where the system does not tell of its connections.
func Watch(ports Ports, journal, seen string) (*Watcher, error) {
	w := &Watcher{ports: ports, journal: journal, seen: seen, stop: make(chan struct{}), done: make(chan struct{})}
	var err error
	if w.older, err = connections(ports); err != nil {
		return nil, err
	}
	if err := os.WriteFile(seen, nil, 0o644); err != nil {
		return nil, err
	}
	go w.follow()
	return w, nil
}

func (w *Watcher) follow() {
	const ticksBetweenLooks = 10
	defer close(w.done)
	ticker := time.NewTicker(time.Millisecond)
	defer ticker.Stop()
	for tick := 1; ; tick++ {
		select {
		case <-w.stop:
			w.look()
			return
		case <-ticker.C:
			if tick%ticksBetweenLooks == 0 || w.journalLength() != w.length {
				w.look()
			}
		}
	}
}

func (w *Watcher) journalLength() int64 {
	if info, err := os.Stat(w.journal); err == nil {
		return info.Size()
	}
	return 0
}

// look notes each port with a connection that is new, or that has sent more, since the last look.
func (w *Watcher) look() {
	before := w.journalLength()
	now, err := connections(w.ports)
	if err != nil {
		return // the next look covers this one's time too
	}
	after, used := w.journalLength(), map[int]bool{}
	maps.DeleteFunc(w.older, func(c connection, _ uint64) bool { _, open := now[c]; return !open })
	for c, sent := range now {
		if _, isOlder := w.older[c]; isOlder {
			continue
		}
		if earlier, known := w.sent[c]; !known || sent > earlier+1 { // closing counts as a byte
			used[c.server] = true
		}
	}
	w.mutex.Lock()
	for port := range used {
		if use := (Use{port, w.length, after}); len(w.uses) == 0 || w.uses[len(w.uses)-1] != use {
			w.uses = append(w.uses, use)
		}
		w.last = time.Now()
	}
	w.mutex.Unlock()
	if before != w.length {
		_ = os.Truncate(w.seen, before) // a plugin that waits for it gives up by itself
	}
	w.sent, w.length = now, before
}

// Last gives the time of the latest traffic, which is zero if there was none.
func (w *Watcher) Last() time.Time {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.last
}

// Stop gives all the traffic, in order.
func (w *Watcher) Stop() []Use {
	close(w.stop)
	<-w.done
	return w.uses
}
