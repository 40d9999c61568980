package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
)

// redraw replaces the live view. No line is as wide as the window, nor the view as tall, or the cursor
// could not find its way back to the top.
func (p *Progress) redraw(now time.Time) {
	const widest, barWidth, roomForBar = 100, 16, 60
	width, height := p.size()
	width = min(width-1, widest)
	row := func(left, right string, share float64) string {
		if share >= 0 && width >= roomForBar {
			full := int(min(share, 1) * barWidth)
			right = fmt.Sprintf("%15s %s%s", right, strings.Repeat("█", full), strings.Repeat("░", barWidth-full))
		} else if width >= roomForBar {
			right += strings.Repeat(" ", barWidth+1)
		}
		room := max(width-runewidth.StringWidth(right)-1, 1)
		return runewidth.Truncate(runewidth.FillRight(runewidth.Truncate(left, room, "…"), room)+" "+right, width, "")
	}

	var lines []string
	for i, a := range p.activities {
		if i >= height-3 && i < len(p.activities)-1 {
			lines = append(lines, row(fmt.Sprintf("  and %d more", len(p.activities)-i), "", -1))
			break
		}
		share := -1.0
		if a.budget > 0 {
			share = now.Sub(a.since).Seconds() / a.budget.Seconds()
		}
		lines = append(lines, row("  "+a.what, a.clock(now), share))
	}
	overall := activity{what: fmt.Sprintf("%d of %s done", p.done, plural(p.total, "unit")), since: p.began}
	lines = append(lines, row(overall.what, overall.clock(now), float64(p.done)/float64(max(p.total, 1))))

	frame := p.erase()
	for _, line := range lines {
		line = strings.TrimRight(line, " ")
		frame += line + "\n"
		p.drawn = append(p.drawn, runewidth.StringWidth(line))
	}
	fmt.Fprint(p.out, frame)
}

// erase gives the codes that remove the live view, counting lines that a narrowed window has wrapped.
func (p *Progress) erase() string {
	if len(p.drawn) == 0 {
		return ""
	}
	width, _ := p.size()
	rows := 0
	for _, drawn := range p.drawn {
		rows += max(1, (drawn+width-1)/width)
	}
	p.drawn = nil
	// Line by line: tmux takes "erase below" from the top row for a cleared screen, and saves it as history.
	return "\r" + strings.Repeat("\x1b[A\x1b[2K", rows)
}
