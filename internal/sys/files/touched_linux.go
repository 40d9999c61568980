package files

import (
	"io/fs"
	"syscall"
	"time"
)

// Touched gives when a file last changed in any way, which no program can set back, and its inode.
func Touched(info fs.FileInfo) (time.Time, uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctim.Unix()), stat.Ino
}
