package driver

import (
	"context"
	"errors"

	"github.com/confrun/confrun/internal/runnerinfo"
)

// Inputs tells which code a suite is built from, and which it cannot reach. Only Find is required.
type Inputs struct {
	// Find uses only the Suite's Transport and Root, and builds nothing. A file of which it says nothing is a source.
	Find func(ctx context.Context, s Suite) ([]runnerinfo.Input, error)
	// Outline is for a Find that is slow. It gives the part of a file on which Find's answer depends, and
	// reads the file only if there is one. The answer is kept for as long as its own files' outlines stay the same.
	Outline func(name string, read func() []byte) []byte
	// Setting gives what else, outside those files and the config, Find's answer depends on.
	Setting func(s Suite) string
	// Part gives what counts of a file whose Input has Uses.
	Part func(name string, content []byte, uses []string) []byte
}

// ErrInputsUnknown says that the sources are in a state in which the toolchain cannot tell, so every file counts.
var ErrInputsUnknown = errors.New("the toolchain cannot tell what the tests are built from")
