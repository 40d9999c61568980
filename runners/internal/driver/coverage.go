package driver

import (
	"context"

	"github.com/confrun/confrun/plan"
)

// Coverage is the form in which a toolchain measures coverage. Its File is "" if it measures none.
type Coverage struct {
	// File is the name that the tools' own reporters look for. Toolchains that share it share Merge too.
	File string
	// Merge joins attempts' coverage into the content of File, for the checkout whose config lies in root.
	// The parts are files that hold a Report's Coverage, the newest first.
	Merge func(ctx context.Context, root string, parts []string) ([]byte, error)
	// Asked reports whether a transport's args turn coverage on by themselves. It may be nil.
	Asked func(*plan.Transport) bool
}
