//go:build !linux && !darwin

package files

import (
	"io/fs"
	"time"
)

// Touched gives when a file last changed. There is no inode to give here.
func Touched(info fs.FileInfo) (time.Time, uint64) { return info.ModTime(), 0 }
