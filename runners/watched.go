package runners

import (
	"github.com/confrun/confrun/runners/internal/journal"
	"github.com/confrun/confrun/runners/internal/suite"
)

// Trace says where a test is defined and when it ran.
type Trace = suite.Trace

// Journal is the file in whose length a request's Traces are told. Not every toolchain keeps one.
func Journal(request Request) string { return journal.Path(request) }
