package runners

import (
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/results/journal"
)

// Trace says where a test is defined and when it ran.
type Trace = driver.Trace

// Journal is the file in whose length a request's Traces are told. Not every toolchain keeps one.
func Journal(request Request) string { return journal.Path(request) }
