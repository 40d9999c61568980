package traffic

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// echo serves on a free port of loopback.
func echo(t *testing.T) *net.TCPAddr {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			c, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer c.Close()
				_, _ = io.Copy(c, c)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr)
}

func TestTrafficIsSeenWhenItHappens(t *testing.T) {
	watched, other := echo(t), echo(t)
	dial := func(address *net.TCPAddr) net.Conn { return must(net.DialTCP("tcp", nil, address)) }
	speak := func(c net.Conn) {
		must(c.Write([]byte("ping")))
		must(io.ReadFull(c, make([]byte, 4)))
	}
	older := dial(watched)
	defer older.Close()
	journal, seen := filepath.Join(t.TempDir(), "journal"), filepath.Join(t.TempDir(), "seen")
	w := must(Watch(Ports{Numbers: map[int]bool{watched.Port: true}}, journal, seen))
	var held net.Conn
	steps := []func(){
		func() { speak(older) },
		func() { _ = dial(watched).Close() },
		func() { _ = dial(other).Close() },
		func() { held = dial(watched) },
		func() {},
		func() { speak(held) },
		func() { _ = held.Close() },
	}
	var length int64
	grow := func() {
		length++
		must(0, os.WriteFile(journal+".new", make([]byte, length), 0o644))
		must(0, os.Rename(journal+".new", journal))
		for must(os.Stat(seen)).Size() < length {
			time.Sleep(time.Millisecond)
		}
	}
	for _, step := range steps {
		grow()
		step()
		grow()
	}
	uses := w.Stop()
	var talked []int
	for i := range steps {
		from, to := int64(2*i), int64(2*i+2)
		if slices.ContainsFunc(uses, func(u Use) bool { return u.From < to && u.To > from }) {
			talked = append(talked, i)
		}
	}
	if !slices.Equal(talked, []int{1, 3, 5}) {
		t.Errorf("the steps %v talked, by %v", talked, uses)
	}
}
