package probe

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"time"
)

// proxyGrace is how long Docker's proxy may take to hang up when nothing listens behind it.
const proxyGrace = 200 * time.Millisecond

// tcp tries two connections, since on a busy machine the proxy may once be slow to hang up.
func tcp(ctx context.Context, conn net.Conn, target Target) error {
	if target.Direct {
		return nil
	}
	if err := staysOpen(ctx, conn, target); err != nil {
		return err
	}
	return cmp.Or(connect(ctx, target, staysOpen), ctx.Err())
}

func staysOpen(_ context.Context, conn net.Conn, _ Target) error {
	_ = conn.SetReadDeadline(time.Now().Add(proxyGrace))
	if _, err := read(conn, 1); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return nil
}
