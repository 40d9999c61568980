package compose

import (
	"cmp"
	"context"

	"github.com/confrun/confrun/compose/internal/model"
	"github.com/confrun/confrun/plan"
)

// ImageNames is Images without the digests, for a stack that did not start. It needs no Docker, and gives nil for a stack
// without containers, or whose files cannot be read.
func (h *Host) ImageNames(ctx context.Context, spec *plan.Stack) map[string]string {
	if spec == nil || !spec.NeedsDocker() {
		return nil
	}
	project, err := model.Load(ctx, model.SourceOf(h.store.Root, spec))
	if err != nil {
		return nil
	}
	names := map[string]string{}
	for name, service := range project.Services {
		if service.GetScale() > 0 {
			names[name] = cmp.Or(service.Image, name)
		}
	}
	return names
}
