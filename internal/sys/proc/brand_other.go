//go:build !linux

package proc

// Only Linux shows another process's resource limits.

func withBrand(_ string, start func() error) error { return start() }
func hasBrand(process, string) bool                { return false }
