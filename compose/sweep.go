package compose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/state"
	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/internal/sys/proc"
)

// Sweep removes what this project's dead runs left, processes included, and says what that was. With
// includeKept it also removes kept stacks and the images built for them, and looks by label for what
// is on no record. It never touches what a live run uses, and goes on even if ctx is cancelled.
func (h *Host) Sweep(ctx context.Context, includeKept bool) (removed []string, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), kind.CleanUpTime)
	defer cancel()
	var failures []error
	if h.options.Processes != "" { // first, since one of them may be a Compose that is still at work
		ended, err := proc.Sweep(h.options.Processes)
		if failures = append(failures, err); ended == 1 {
			removed = append(removed, "1 process")
		} else if ended > 1 {
			removed = append(removed, fmt.Sprintf("%d processes", ended))
		}
	}
	records, err := h.store.Records()
	failures = append(failures, err)
	var client *engine.Client
	if includeKept {
		if client, _ = h.store.Engines.Current(ctx); client != nil {
			records, err = h.withUnrecorded(ctx, client, records)
			failures = append(failures, err)
		}
	}
	stacks, err := iter.Mapper[*state.Record, string]{MaxGoroutines: 8}.MapErr(records, func(r **state.Record) (string, error) {
		return h.sweepOne(ctx, *r, includeKept)
	})
	removed = append(removed, slices.DeleteFunc(stacks, func(stack string) bool { return stack == "" })...)
	if live, _ := h.store.Records(); client != nil && len(live) == 0 {
		removed = append(removed, h.removeImages(ctx, client)...)
	}
	return removed, errors.Join(append(failures, err)...)
}

// RemoveKept removes the kept stacks of these names, unless a live run uses them. It goes on even if ctx is cancelled.
func (h *Host) RemoveKept(ctx context.Context, names []string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), kind.CleanUpTime)
	defer cancel()
	records, err := h.store.Records()
	records = slices.DeleteFunc(records, func(r *state.Record) bool { return !slices.Contains(names, r.Stack) })
	_, failure := iter.MapErr(records, func(r **state.Record) (string, error) { return h.sweepOne(ctx, *r, true) })
	return errors.Join(err, failure)
}

func (h *Host) sweepOne(ctx context.Context, r *state.Record, includeKept bool) (string, error) {
	if r.Kept && !includeKept {
		return "", nil
	}
	if claimed, err := h.store.Claim(ctx, r, nil); !claimed {
		return "", err
	}
	if !includeKept && (r.Kept || !h.inReach(ctx, r)) {
		r.Lock.Release()
		return "", nil
	}
	if found, err := h.store.Remove(ctx, r); !found || err != nil {
		return "", err
	}
	return "stack " + r.Stack, nil
}

// inReach is false for a stack whose engine is off, or is no longer the chosen one. Trying to remove that
// stack would fail every run.
func (h *Host) inReach(ctx context.Context, r *state.Record) bool {
	if r.Endpoint == nil {
		return true
	}
	client, err := h.store.Engines.Current(ctx)
	return err == nil && client.Endpoint == *r.Endpoint
}

func (h *Host) withUnrecorded(ctx context.Context, client *engine.Client, records []*state.Record) ([]*state.Record, error) {
	resources, err := client.ListAll(ctx, []string{engine.Containers, engine.Networks, engine.Volumes}, engine.LabelCopy)
	for _, resource := range resources {
		if name := resource.Labels[engine.LabelCopy]; h.store.Owns(resource) && !slices.ContainsFunc(records, func(r *state.Record) bool { return r.Name == name }) {
			records = append(records, h.store.NewRecord(name, resource.Labels[engine.LabelStack], &client.Endpoint))
		}
	}
	return records, err
}

// removeImages tries more than once, since an engine can fail a listing or a removal while it removes another image
// with the same layers. It goes on refusing an image that something else now uses.
func (h *Host) removeImages(ctx context.Context, client *engine.Client) (removed []string) {
	const tries, pause = 3, 300 * time.Millisecond
	for range tries {
		images, err := client.List(ctx, engine.Images, engine.LabelImage+"="+h.store.Project)
		for _, image := range images {
			if failure := client.Remove(ctx, image); failure != nil {
				err = failure
			} else if image.Name != "" {
				removed = append(removed, "image "+image.Name)
			}
		}
		if err == nil || errors.Is(err, engine.ErrStalled) || !wait.For(ctx, pause) {
			break
		}
	}
	return removed
}
