package suite

import (
	"context"
	"errors"

	"github.com/confrun/confrun/internal/toolchain"
)

// Inputs tells what a suite is built from. Only Find is required.
type Inputs struct {
	// Find uses only the Suite's Transport and Root. It builds nothing. The mentions are the files and folders,
	// from Root, that the sources name in quotes.
	Find func(ctx context.Context, s Suite, mentions []string) ([]toolchain.Input, error)
	// Outline is for a Find that is slow. It gives the part of a file on which Find's answer depends, and
	// reads the file only if there is one. The answer is kept for as long as its own files' outlines stay the same.
	Outline func(name string, read func() []byte) []byte
	// Setting gives what else, outside those files and the config, Find's answer depends on.
	Setting func(s Suite, mentions []string) string
	// Part gives what counts of a file whose Input has Uses.
	Part func(name string, content []byte, uses []string) []byte
	// Understood are the names of files whose paths Find has followed as far as they matter.
	Understood []string
}

// ErrInputsUnknown says that the sources are in a state in which the toolchain cannot tell, so every file counts.
var ErrInputsUnknown = errors.New("the toolchain cannot tell what the tests are built from")
