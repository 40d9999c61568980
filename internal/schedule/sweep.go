package schedule

import (
	"context"
	"errors"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
)

// NewHost gives the project's host for stacks.
func NewHost(p *project.Project, options compose.Options) *compose.Host {
	options.Root, options.StateDir, options.Processes = p.Plan.Root, p.Store.Stacks(), p.Store.Processes()
	options.BuildTimeout = p.Plan.BuildTimeout
	return compose.NewHost(options)
}

// Sweep removes what killed confruns left in this project, and never what a live one uses.
func Sweep(ctx context.Context, p *project.Project, host *compose.Host, includeKept bool) ([]string, error) {
	removed, err := host.Sweep(ctx, includeKept)
	return removed, errors.Join(err, p.Store.SweepScratch())
}
