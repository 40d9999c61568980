package proc

import (
	"crypto/sha256"
	"encoding/binary"
	"sync"

	"golang.org/x/sys/unix"
)

// A daemon may leave its group and its parent, close its files and overwrite its environment, but it keeps its
// resource limits. Linux no longer enforces the limit on file locks, so that limit can carry a process's mark.

// starting keeps one child from inheriting the brand of another.
var starting sync.Mutex

// brandOf is far above any limit that somebody would set.
func brandOf(mark string) uint64 {
	sum := sha256.Sum256([]byte(mark))
	return 1<<62 | binary.BigEndian.Uint64(sum[:])>>2
}

// withBrand lends this program the mark's brand while it starts a child, which thus has it before it can fork.
func withBrand(mark string, start func() error) error {
	starting.Lock()
	defer starting.Unlock()
	var own unix.Rlimit
	if unix.Prlimit(0, unix.RLIMIT_LOCKS, nil, &own) == nil {
		// Under a hard limit this fails, and the mark in the environment has to do.
		_ = unix.Prlimit(0, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: brandOf(mark), Max: own.Max}, nil)
		defer func() { _ = unix.Prlimit(0, unix.RLIMIT_LOCKS, &own, nil) }()
	}
	return start()
}

// hasBrand leaves out this program's own group, which holds any helper that it started while it had the brand.
func hasBrand(p process, mark string) bool {
	var limit unix.Rlimit
	err := unix.Prlimit(p.pid, unix.RLIMIT_LOCKS, nil, &limit)
	return err == nil && limit.Cur == brandOf(mark) && p.group != unix.Getpgrp()
}
