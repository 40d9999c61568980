package probe

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
)

// held is how a broker is asked again and again on one connection.
type held struct {
	open func(io.ReadWriter, Target) error
	ping func(io.ReadWriter) error
	// testsMayClose says that the end of the connection is no sign of a restart.
	testsMayClose bool
}

// Line asks one broker many times. It holds a connection to the kinds of broker that log each new one. To the
// others it makes one for each question, since a test may count them, or wait for all to end.
type Line struct {
	target Target
	held   *held
	conn   net.Conn
}

// NewLine connects to nothing yet. A Line is for one goroutine.
func NewLine(target Target) *Line { return &Line{target: target, held: Named(target.Kind).held} }

// Holds reports whether the line keeps a connection open.
func (l *Line) Holds() bool { return l.held != nil }

// Ask gives nil if the broker still serves.
func (l *Line) Ask(ctx context.Context) error {
	if l.held == nil {
		return Check(ctx, l.target)
	}
	wasOpen := l.conn != nil
	err := l.ping(ctx)
	if err == nil {
		return nil
	}
	l.Close()
	switch {
	case errors.Is(err, errVersion1):
		l.held = nil
		return nil
	case wasOpen && l.held.testsMayClose && !errors.Is(err, ErrSilent) && !Refusal(err).Alarm:
		return l.Ask(ctx)
	}
	return err
}

func (l *Line) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	isNew := l.conn == nil
	if isNew {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", l.target.Address)
		if err != nil {
			return inPlainWords(err)
		}
		l.conn = conn
	}
	conn := l.conn
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if isNew {
		secured, err := l.target.secure(conn)
		if err == nil {
			l.conn = secured
			err = l.held.open(secured, l.target)
		}
		if err != nil {
			return inPlainWords(err)
		}
	}
	return inPlainWords(l.held.ping(l.conn))
}

// Close ends the connection, if there is one.
func (l *Line) Close() {
	if l.conn != nil {
		l.conn.Close()
		l.conn = nil
	}
}
