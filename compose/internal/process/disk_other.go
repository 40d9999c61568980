//go:build !linux && !darwin

package process

func isOnFullDisk(string) bool { return false }
