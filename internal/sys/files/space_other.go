//go:build !linux && !darwin

package files

// DiskIsFull cannot tell on a system where no test runs.
func DiskIsFull(string) bool { return false }
