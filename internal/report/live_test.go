package report

import (
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/confrun/confrun/internal/schedule"
	"github.com/confrun/confrun/plan"
)

func busyProgress(out *strings.Builder, size func() (int, int), now time.Time) *Progress {
	p := &Progress{out: out, size: size, total: 40, began: now}
	for i := range 30 {
		unit := plan.Unit{ID: "kafka/" + strings.Repeat("幅", i) + "/delay", Budget: time.Minute}
		p.Event(schedule.Event{Step: schedule.AttemptStarted, At: now, Unit: unit})
	}
	return p
}

func TestLiveViewFitsItsWindowAndErasesItself(t *testing.T) {
	for _, width := range []int{12, 44, 61, 200} {
		const height = 10
		var out strings.Builder
		now := time.Now()
		p := busyProgress(&out, func() (int, int) { return width, height }, now)
		p.redraw(now.Add(30 * time.Second))
		lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
		for _, line := range lines {
			if runewidth.StringWidth(line) >= width || len(lines) >= height {
				t.Fatalf("at %d columns the view is\n%s", width, &out)
			}
		}
		if width > 12 && !strings.Contains(lines[0], "30s of 1m") {
			t.Errorf("at %d columns the first line is %q", width, lines[0])
		}
		if erased := strings.Count(p.erase(), "\x1b[A"); erased != len(lines) {
			t.Errorf("it erases %d of %d lines", erased, len(lines))
		}
	}
}

func TestHeartbeatIsOnePlainLine(t *testing.T) {
	var out strings.Builder
	now := time.Now()
	busyProgress(&out, nil, now).heartbeat(now.Add(30 * time.Second))
	got := out.String()
	if !strings.HasPrefix(got, "confrun: 0 of 40 units done; kafka//delay 30s of 1m") || !strings.HasSuffix(got, "and 26 more\n") || strings.Count(got, "\n") != 1 {
		t.Fatalf("got %q", got)
	}
}
