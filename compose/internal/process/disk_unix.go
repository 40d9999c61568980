//go:build linux || darwin

package process

import (
	"golang.org/x/sys/unix"

	"github.com/confrun/confrun/compose/internal/kind"
)

func isOnFullDisk(path string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(path, &disk) == nil && kind.IsFull(disk.Blocks*uint64(disk.Bsize), disk.Bavail*uint64(disk.Bsize))
}
