package scaffold

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/traffic"
	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// use is traffic to a broker.
type use struct {
	traffic.Use
	broker string
}

// watchedRun is one run of a unit, and the traffic that it made.
type watchedRun struct {
	runners.Report
	uses    []use
	stopped bool   // because there was no more to learn
	refusal string // the first that it printed since it last got anywhere
}

// watch runs a unit until it ends, or enough says so.
func (r *runner) watch(ctx context.Context, unit plan.Unit, b *brokers, enough func(*follower) bool) (run watchedRun, err error) {
	const glance, tell = 100 * time.Millisecond, 30 * time.Second
	request, err := r.request(unit)
	if err != nil {
		return run, err
	}
	seen, journal := filepath.Join(request.Results, "watched"), runners.Journal(request)
	ports, names := b.ports()
	watcher, err := traffic.Watch(ports, journal, seen)
	if err != nil {
		b.blind = err.Error()
		if watcher, err = traffic.Watch(traffic.Ports{}, journal, seen); err != nil {
			return run, err
		}
	}
	request.Watched = seen
	began := time.Now()
	f := &follower{offsets: map[string]int64{r.log.Name(): 0, journal: 0}, progressed: began}

	running, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		run.Report, err = r.built.Run(running, request)
	}()
	for glances, tellings := time.Tick(glance), time.Tick(tell); ; {
		select {
		case <-done:
			run.uses = lists.Mapped(watcher.Stop(), func(u traffic.Use) use { return use{u, names[u.Port]} })
			return run, err
		case <-tellings:
			soFar := ""
			if f.passed > 0 { // not every runner tells as it goes
				soFar = fmt.Sprintf(", %d passed", f.passed)
			}
			r.Progress("%s: %v of %v%s", r.transport.Name, time.Since(began).Round(time.Second), r.Budget, soFar)
		case now := <-glances:
			if f.read(now, watcher.Last()); !run.stopped && enough(f) {
				run.stopped, run.refusal = true, f.refusal
				cancel()
			}
		}
	}
}

// follower reads a run's output and its journal as they grow.
type follower struct {
	offsets map[string]int64
	now     time.Time
	passed  int
	// talked is when a broker was first spoken to. progressed is when one last was, or a test passed.
	talked, progressed time.Time
	// refusal is the first since then, and refused the times of the first and the latest.
	refusal string
	refused [2]time.Time
}

// signsOfAPass are how a journal and go test tell of one.
var signsOfAPass = [][]byte{[]byte(`"event": "passed"`), []byte(`"event":"passed"`), []byte("--- PASS: ")}

func (f *follower) read(now, lastTraffic time.Time) {
	const mostAtOnce = 256 << 10
	var news []byte
	for name, offset := range f.offsets {
		if file, err := os.Open(name); err == nil {
			size, _ := file.Seek(0, io.SeekEnd)
			from := max(offset, size-mostAtOnce)
			text, _ := io.ReadAll(io.NewSectionReader(file, from, size-from))
			news, f.offsets[name] = append(news, text...), size
			_ = file.Close()
		}
	}
	f.take(now, lastTraffic, news)
}

func (f *follower) take(now, lastTraffic time.Time, news []byte) {
	before := f.passed
	for _, sign := range signsOfAPass {
		f.passed += bytes.Count(news, sign)
	}
	if f.now = now; f.talked.IsZero() {
		f.talked = lastTraffic
	}
	if f.passed > before || lastTraffic.After(f.progressed) {
		f.progressed, f.refusal = now, ""
	} else if line := lineWith(schedule.RefusedConnection(), string(news)); line != "" {
		if f.refused[1] = now; f.refusal == "" {
			f.refusal, f.refused[0] = line, now
		}
	}
}

// onlyWaits reports whether connections have been refused for a good while, with no test passing and no broker spoken to.
func (f *follower) onlyWaits() bool {
	const patience = 20 * time.Second
	return f.refusal != "" && f.refused[1].Sub(f.refused[0]) >= patience
}
