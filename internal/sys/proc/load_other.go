//go:build !linux

package proc

// runnableThreads cannot be seen here, so work is held back only while it starts.
func runnableThreads([]int) int { return 0 }
