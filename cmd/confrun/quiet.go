package main

import (
	"io"

	"github.com/sirupsen/logrus"
)

// The loader of compose files warns, of an unset variable for one, only through the global logger. That
// belongs to the program, so package compose leaves it alone.
func init() { logrus.SetOutput(io.Discard) }
