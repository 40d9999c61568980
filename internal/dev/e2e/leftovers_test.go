package e2e

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const waitsForGo = `echo > "$SIGNS/begun"; until [ -e "$SIGNS/go" ]; do sleep 0.05; done`

func TestDownFindsTheStackOfALostCacheAndSparesALiveOne(t *testing.T) {
	t.Parallel()
	c := stacksCheckout(t, stacksReady, waitsForGo, stacksRedis(stacksPort))
	c.env = append(c.env, "XDG_CACHE_HOME="+t.TempDir())
	run := c.start("exec", "--keep")
	stacksAwaitBegun(c)
	c.env = append(c.env, "XDG_CACHE_HOME="+t.TempDir())
	c.run("down").want(0, "nothing to remove")
	c.write(map[string]string{"go": ""})
	run.wait().want(0)
	c.run("down").want(0, "removed stack redis")
}

func TestAStackStartsWhereTheCacheFolderCannotBeWritten(t *testing.T) {
	t.Parallel()
	c := stacksCheckout(t, stacksReady, "ask PING", stacksRedis(stacksPort))
	c.env = append(c.env, "XDG_CACHE_HOME="+filepath.Join(c.dir, "compose.yaml", "cache"))
	c.run("exec").want(0)
	c.env = append(c.env, "TMPDIR="+filepath.Join(c.dir, "compose.yaml", "tmp"))
	c.run("exec").want(3, "not a directory", "set TMPDIR")
}

func TestADaemonOfATestEndsWithItsAttempt(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "redis-server")
	c := stacksCheckout(t, stacksReady, `redis-server --port 0 --unixsocket "$SIGNS/s" --save "" --daemonize yes --pidfile "$SIGNS/pid"
until [ -s "$SIGNS/pid" ]; do sleep 0.05; done`, stacksRedis(stacksPort))
	c.run("exec").want(0)
	if stacksAlive(c.read("pid")) {
		c.shell(`kill "$(cat pid)"`)
		t.Error("the daemon outlived its attempt")
	}
}

// freezableEngine forwards to the engine until it is frozen.
func freezableEngine(t *testing.T) (host string, frozen *atomic.Bool) {
	t.Helper()
	listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	frozen = new(atomic.Bool)
	forward := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(heldWriter{to, frozen}, from)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if engine, err := net.Dial("unix", "/var/run/docker.sock"); err == nil {
				go forward(engine, client)
				go forward(client, engine)
			}
		}
	}()
	return "unix://" + listener.Addr().String(), frozen
}

type heldWriter struct {
	to   io.Writer
	held *atomic.Bool
}

func (w heldWriter) Write(data []byte) (int, error) {
	for w.held.Load() {
		time.Sleep(10 * time.Millisecond)
	}
	return w.to.Write(data)
}

func TestASecondCtrlCEndsTheWaitForAFrozenEngine(t *testing.T) {
	t.Parallel()
	c := stacksCheckout(t, stacksReady, waitsForGo, stacksRedis(stacksPort))
	host, frozen := freezableEngine(t)
	c.env = slices.Concat(c.env, []string{"DOCKER_HOST=" + host})
	run := c.start("exec")
	stacksAwaitBegun(c)
	frozen.Store(true)
	for range 4 {
		run.signal(os.Interrupt)
		time.Sleep(time.Second)
	}
	result := run.wait()
	frozen.Store(false)
	c.run("down").want(0, "removed stack redis")
	result.want(130, "stopped before it had cleaned up")
}
