package files

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWhenADiskIsFull(t *testing.T) {
	for _, c := range []struct {
		size, free uint64
		full       bool
	}{{1 << 40, 1<<20 - 1, true}, {1 << 40, 1 << 20, false}, {1 << 20, 512 << 10, false}, {1 << 20, 4 << 10, true}} {
		if IsFull(c.size, c.free) != c.full {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}

func TestWithinIsNotFooledByNames(t *testing.T) {
	for path, want := range map[string]bool{"/a/b": true, "/a/b/c": true, "/a/b/..c": true, "/a/bc": false, "/a/b/../c": false, "/a": false} {
		if _, inside := Within("/a/b", path); inside != want {
			t.Errorf("%s: got %v", path, inside)
		}
	}
}

func TestRouteNamesEachLinkOnTheWay(t *testing.T) {
	dir := Real(t.TempDir())
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(os.Mkdir(in("real"), 0o755), os.Symlink("real", in("second")), os.Symlink("second", in("first")), os.Symlink("loop", in("loop"))); err != nil {
		t.Fatal(err)
	}
	if got := Route(in("first/absent")); !slices.Equal(got, []string{in("first"), in("second"), in("real/absent")}) {
		t.Errorf("got %q", got)
	}
	if got := Route(in("loop")); got[0] != in("loop") {
		t.Errorf("got %q for a loop", got)
	}
}
