package journal

import (
	"math"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
)

// WatchedEnv tells a plugin that the attempt is watched. It is empty otherwise, so that none is inherited.
func WatchedEnv(request driver.Request) string { return "CONFRUN_WATCHED=" + request.Watched }

// trace takes an entry that lies between two offsets, each of which is just before a line's end.
func (j *journal) trace(e entry, from, to int64) {
	key := [2]string{logs.Clean(e.Name, driver.MaxMessage), e.Package}
	at, known := j.traced[key]
	if !known {
		if e.Event != "defined" && e.Event != "started" {
			return
		}
		at = len(j.Traces)
		j.traced[key], j.Traces = at, append(j.Traces, driver.Trace{Name: key[0], Package: key[1]})
	}
	switch trace := &j.Traces[at]; {
	case e.Event == "defined":
		trace.File, trace.Line, trace.Group = e.File, e.Line, e.Group
	case e.Event == "started":
		if trace.To == 0 {
			trace.From = from + 1
		}
		trace.To = math.MaxInt64
	case trace.To != 0:
		trace.To = to + 1
	}
}
