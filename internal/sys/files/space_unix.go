//go:build linux || darwin

package files

import "golang.org/x/sys/unix"

// DiskIsFull reports whether the file system that holds path has next to no room for data, or none for another file.
func DiskIsFull(path string) bool {
	var disk unix.Statfs_t
	if unix.Statfs(path, &disk) != nil || disk.Blocks == 0 { // some file systems have no size
		return false
	}
	return IsFull(disk.Blocks*uint64(disk.Bsize), disk.Bavail*uint64(disk.Bsize)) || disk.Files > 0 && disk.Ffree == 0
}
