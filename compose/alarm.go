package compose

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/internal/probe"
)

// RabbitMQ reports a disk or memory alarm in two ways, and confrun uses both since either may fail. It tells
// a publisher, as the amqp probe is, which needs a login, and it writes to its log, which may go to a file.

var alarmLine = regexp.MustCompile(`(disk|memory) resource limit alarm (set on|cleared on|cleared for dead) node '?([\w@.-]*\w)`)

// alarmLog is a log in which a RabbitMQ may report an alarm. One that cannot be read reports none.
type alarmLog struct {
	kind.Log
	clear int64 // the position at which no alarm was last seen to stand
}

// addAlarmChecks keeps the stack from being ready while a log says that an alarm stands.
func (s *Stack) addAlarmChecks() {
	s.alarmLogs = nil
	all, _ := s.broker.Logs("")
	for _, log := range all {
		if log.MayAlarm || slices.ContainsFunc(s.checks, func(check kind.Check) bool { return check.Kind == "amqp" && check.Service == log.Service }) {
			watched := &alarmLog{Log: log}
			s.alarmLogs = append(s.alarmLogs, watched)
			s.checks = append(s.checks, kind.Check{Kind: "alarm", Service: log.Service, Name: "the log of " + log.Name, Run: watched.check})
		}
	}
}

func (l *alarmLog) check(ctx context.Context) error {
	now := l.Now()
	if alarm := l.find(ctx, kind.Window{From: kind.LatestStart}, false); alarm != nil {
		return alarm
	}
	l.clear = now
	return ctx.Err()
}

// raised names the first alarm since the stack became ready, even one that has cleared.
func (l *alarmLog) raised(ctx context.Context, follow bool) error {
	return alarmIn("the log of "+l.Name, l.find(ctx, kind.Window{From: l.clear, Follow: follow}, true))
}

// find gives an alarm that is set in a part of the log. Unless evenIfCleared, it must still stand at the end.
func (l *alarmLog) find(ctx context.Context, window kind.Window, evenIfCleared bool) error {
	standing := map[string]string{} // the resource, by resource and node
	_, _ = l.Scan(ctx, window, func(line []byte, complete bool) bool {
		if !complete || !bytes.Contains(line, []byte("limit alarm")) { // far quicker than the pattern on a long log
			return true
		}
		if found := alarmLine.FindStringSubmatch(string(line)); found != nil && found[2] == "set on" {
			standing[found[1]+found[3]] = found[1]
		} else if found != nil {
			delete(standing, found[1]+found[3])
		}
		return !evenIfCleared || len(standing) == 0
	})
	if len(standing) == 0 {
		return nil
	}
	return probe.Alarm("low on " + slices.Min(slices.Collect(maps.Values(standing))))
}

// alarmIn describes the answer of a check or a log if it is an alarm, and otherwise gives nil.
func alarmIn(source string, err error) error {
	if !probe.Refusal(err).Alarm {
		return nil
	}
	return fmt.Errorf("%s: %w", source, err)
}

func (s *Stack) loggedAlarm(ctx context.Context) error {
	for _, log := range s.alarmLogs {
		if alarm := log.raised(ctx, false); alarm != nil {
			return alarm
		}
	}
	return nil
}

func (s *Stack) amqpChecks() []kind.Check {
	return slices.DeleteFunc(slices.Concat(s.checks, s.passedGuesses()), func(check kind.Check) bool { return check.Kind != "amqp" })
}

// followAlarms reports an alarm at once, before the tests that it blocks run into their budget. It reopens
// each log that ends, since tests may restart the broker.
func (s *Stack) followAlarms(ctx context.Context, following *sync.WaitGroup) {
	for _, log := range s.alarmLogs {
		following.Go(func() {
			for again := true; again; again = s.harmed.Err() == nil && wait.For(ctx, alarmPoll) {
				s.report(ctx, s.harmed, log.raised(ctx, true))
			}
		})
	}
}
