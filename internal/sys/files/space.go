package files

// IsFull judges a file system by its bytes. Writes begin to fail a little above zero, and a small one may be nearly empty.
func IsFull(size, free uint64) bool { return free < min(1<<20, size/20) }
