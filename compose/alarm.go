package compose

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/plan"
)

// RabbitMQ tells of a disk or memory alarm in two ways, and either may be closed to confrun: to a
// publisher, which needs a login, and in its log, which may go to a file.

const amqpPort = 5672

var (
	alarmLine = regexp.MustCompile(`(disk|memory) resource limit alarm (set on|cleared on|cleared for dead) node '?([\w@.-]*\w)`)
	errAlarm  = errors.New("an alarm was raised")
)

// alarmLog is a log in which a RabbitMQ may tell of an alarm. One that cannot be read tells of none.
type alarmLog struct {
	name, service string
	// read writes the log from a position, where 0 is the broker's latest start. With follow it goes on until ctx or the broker ends.
	read func(ctx context.Context, from int64, follow bool, out io.Writer)
	now  func() int64
	// clear is the position at which no alarm was last seen to stand.
	clear int64
}

// check fails while an alarm stands.
func (l *alarmLog) check() check {
	return check{kind: "alarm", service: l.service, name: "the log of " + l.name, run: func(ctx context.Context) error {
		now, alarms := l.now(), &alarmReader{standing: map[string]string{}}
		l.read(ctx, 0, false, alarms)
		if standing := slices.Sorted(maps.Values(alarms.standing)); len(standing) > 0 {
			return probe.Alarm("low on " + standing[0])
		}
		l.clear = now
		return ctx.Err()
	}}
}

// raised names the first alarm since the stack became ready, even one that has cleared.
func (l *alarmLog) raised(ctx context.Context, follow bool) string {
	alarms := &alarmReader{standing: map[string]string{}, stopAtFirst: true}
	l.read(ctx, l.clear, follow, alarms)
	for _, resource := range alarms.standing {
		return fmt.Sprintf("the log of %s: %v", l.name, probe.Alarm("low on "+resource))
	}
	return ""
}

// alarmReader is a writer that keeps the alarms that a log has set and not cleared.
type alarmReader struct {
	standing    map[string]string // the resource, by resource and node
	stopAtFirst bool
	line        []byte
}

func (r *alarmReader) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if r.line = append(r.line, piece[:min(len(piece), tailBytes-len(r.line))]...); piece[len(piece)-1] != '\n' {
			continue
		}
		var found []string
		if bytes.Contains(r.line, []byte("limit alarm")) { // far quicker than the pattern, on a flood
			found = alarmLine.FindStringSubmatch(string(r.line))
		}
		switch r.line = r.line[:0]; {
		case found == nil:
		case found[2] != "set on":
			delete(r.standing, found[1]+found[3])
		default:
			if r.standing[found[1]+found[3]] = found[1]; r.stopAtFirst {
				return 0, errAlarm
			}
		}
	}
	return len(data), nil
}

func (s *Stack) loggedAlarm(ctx context.Context) string {
	for _, log := range s.alarmLogs {
		if alarm := log.raised(ctx, false); alarm != "" {
			return alarm
		}
	}
	return ""
}

func (s *Stack) presentAlarm(ctx context.Context) string {
	for _, one := range s.checks {
		if one.kind == "amqp" {
			if alarm := alarmIn(one, one.run(ctx)); alarm != "" {
				return alarm
			}
		}
	}
	return ""
}

func alarmIn(asked check, err error) string {
	if refusal, _ := errors.AsType[probe.NotServing](err); refusal.Alarm {
		return fmt.Sprintf("%s: %v", asked.name, err)
	}
	return ""
}

// followAlarms tells of an alarm at once, before the tests that it blocks run into their budget.
func (s *Stack) followAlarms(ctx context.Context) {
	var following sync.WaitGroup
	defer following.Wait()
	// Each way is taken up again when it ends, since tests may restart the broker or close its connections.
	again := func() bool { return s.harmed.reason() == "" && pause(ctx, slowestPoll) }
	for _, log := range s.alarmLogs {
		following.Go(func() {
			for s.harm(ctx, log.raised(ctx, true)); again() && pause(ctx, alarmPoll); {
				s.harm(ctx, log.raised(ctx, true))
			}
		})
	}
	for _, one := range s.checks {
		if one.kind != "amqp" {
			continue
		}
		following.Go(func() {
			err := probe.AwaitAlarm(ctx, one.target)
			for admitted := err != nil; admitted; err = probe.AwaitAlarm(ctx, one.target) {
				if s.harm(ctx, alarmIn(one, err)); !again() {
					return
				}
			}
		})
	}
}

func (c *containers) alarmLogs() (logs []*alarmLog) {
	for _, m := range c.of("") {
		probed := slices.ContainsFunc(c.stack.spec.Ready, func(one plan.Probe) bool { return one.Kind == "amqp" && one.Service == m.service })
		if !probed && !slices.Contains(m.exposed, amqpPort) {
			continue
		}
		logs = append(logs, &alarmLog{
			name: m.String(), service: m.service,
			now: func() int64 { return c.client.Now().UnixNano() },
			read: func(ctx context.Context, from int64, follow bool, out io.Writer) {
				since := time.Unix(0, from)
				if from == 0 {
					state, _ := c.client.State(ctx, m.ID)
					since = state.Started
				}
				_ = c.client.Log(ctx, m.ID, engine.LogWindow{Since: since, Follow: follow}, out)
			},
		})
	}
	return logs
}

func (p *process) alarmLogs() []*alarmLog {
	return []*alarmLog{{name: "its process", now: p.logSize, read: func(ctx context.Context, from int64, follow bool, out io.Writer) {
		for {
			count, err := p.copyLog(out, from)
			if from += count; err != nil || !follow || !pause(ctx, slowestPoll) {
				return
			}
		}
	}}}
}

func (*external) alarmLogs() []*alarmLog { return nil }
