package compose

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/internal/sys/proc"
)

// Every container, network and volume carries these.
const (
	labelProject = "confrun.project"
	labelCopy    = "confrun.copy"
	labelStack   = "confrun.stack"
	labelRoot    = "confrun.root" // only for people
	// labelImage holds the project, on built images. Containers inherit it, so it cannot be one of the others.
	labelImage = "confrun.built-for"
)

// Compose's own labels, which are all that the container of a hook carries.
const (
	labelComposeProject = "com.docker.compose.project"
	labelService        = "com.docker.compose.service"
	labelHook           = "com.docker.compose.hook"
)

// settleTime is how long an engine may go on with a request from a Compose that was killed.
const settleTime = time.Second

// Sweep removes what this project's dead runs left, processes included, and says what that was. With
// includeKept it also removes kept stacks and the images built for them, and looks by label for what
// is on no record. It never touches what a live run uses, and goes on even if ctx is cancelled.
func (h *Host) Sweep(ctx context.Context, includeKept bool) (removed []string, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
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
	records, err := h.records()
	failures = append(failures, err)
	var client *engine.Client
	if includeKept {
		if client, _ = h.engine(ctx); client != nil {
			records, err = h.withUnrecorded(ctx, client, records)
			failures = append(failures, err)
		}
	}
	stacks, err := iter.Mapper[*record, string]{MaxGoroutines: 8}.MapErr(records, func(r **record) (string, error) {
		return h.sweepOne(ctx, *r, includeKept)
	})
	removed = append(removed, slices.DeleteFunc(stacks, func(stack string) bool { return stack == "" })...)
	if live, _ := h.records(); client != nil && len(live) == 0 {
		removed = append(removed, h.removeImages(ctx, client)...)
	}
	return removed, errors.Join(append(failures, err)...)
}

func (h *Host) sweepOne(ctx context.Context, r *record, includeKept bool) (string, error) {
	if r.Kept && !includeKept {
		return "", nil
	}
	if claimed, err := h.claim(ctx, r, nil); !claimed {
		return "", err
	}
	if !includeKept && (r.Kept || !h.inReach(ctx, r)) {
		r.turn.End()
		return "", nil
	}
	found, err := h.remove(ctx, r)
	if !found || err != nil {
		return "", err
	}
	return "stack " + r.Stack, nil
}

// inReach keeps an engine that is off, or is no longer the chosen one, from troubling every run.
func (h *Host) inReach(ctx context.Context, r *record) bool {
	if r.Endpoint == nil {
		return true
	}
	client, err := h.engine(ctx)
	return err == nil && client.Endpoint == *r.Endpoint
}

func (h *Host) withUnrecorded(ctx context.Context, client *engine.Client, records []*record) ([]*record, error) {
	ours := []string{labelProject + "=" + h.project, labelCopy}
	containers, err := client.Containers(ctx, ours...)
	resources, resourcesErr := networksAndVolumes(ctx, client, ours...)
	for _, container := range containers {
		resources = append(resources, engine.Resource{Labels: container.Labels})
	}
	for _, resource := range resources {
		if !slices.ContainsFunc(records, func(r *record) bool { return r.Name == resource.Labels[labelCopy] }) {
			records = append(records, h.recordOf(client, resource.Labels))
		}
	}
	return records, errors.Join(err, resourcesErr)
}

func (h *Host) recordOf(client *engine.Client, labels map[string]string) *record {
	r := h.blankRecord(labels[labelCopy], labels[labelStack])
	r.Endpoint = &client.Endpoint
	return r
}

func (h *Host) removeImages(ctx context.Context, client *engine.Client) (removed []string) {
	images, _ := client.Resources(ctx, engine.Image, labelImage+"="+h.project)
	for _, image := range images {
		// One that something else has come to use stays.
		if client.Remove(ctx, image) == nil && image.Name != "" {
			removed = append(removed, "image "+image.Name)
		}
	}
	return removed
}

// remove removes a claimed copy and ends its turn. If that fails the record stays, for a later Sweep.
func (h *Host) remove(ctx context.Context, r *record) (found bool, err error) {
	defer r.turn.End()
	switch {
	case r.child != nil:
		r.child.Kill()
	case r.Process != nil:
		found, err = r.Process.Alive(), r.Process.Kill()
	case r.Endpoint != nil:
		var client *engine.Client
		if client, err = h.engineAt(ctx, *r.Endpoint); err != nil {
			return false, fmt.Errorf("cannot remove stack %s: %w; if that engine is gone for good, delete %s", r.Stack, err, r.path)
		}
		found, err = removeContainers(ctx, client, r)
	}
	if err != nil {
		return found, fmt.Errorf("cannot remove stack %s: %w; run `confrun down` to try again", r.Stack, err)
	}
	r.discardFiles()
	return found, nil
}

func (r *record) discardFiles() {
	if r.Dir != "" {
		_ = os.RemoveAll(r.Dir)
	}
	_ = os.Remove(r.composeFile())
	_ = os.Remove(r.path)
	r.turn.End()
}

// removeContainers removes what `down --volumes --timeout 0` would, without the wait for Compose to start.
func removeContainers(ctx context.Context, client *engine.Client, r *record) (found bool, err error) {
	for failures := 0; ; {
		foundNow, err := removeLabelled(ctx, client, labelComposeProject+"="+r.Name)
		found = found || foundNow
		switch {
		case err != nil:
			// The engine refuses while it is itself starting or removing a container.
			if failures++; failures == 10 || !pause(ctx, settleTime/2) {
				return found, err
			}
		case r.Creating:
			pause(ctx, settleTime)
			r.Creating = foundNow
		default:
			return found, nil
		}
	}
}

func removeLabelled(ctx context.Context, client *engine.Client, label string) (found bool, err error) {
	containers, err := ownContainers(ctx, client, label)
	if err == nil {
		err = each(containers, func(container engine.Container) error { return client.RemoveContainer(ctx, container.ID) })
	}
	if err != nil {
		return len(containers) > 0, err
	}
	resources, err := networksAndVolumes(ctx, client, label)
	if err == nil {
		err = each(resources, func(resource engine.Resource) error { return client.Remove(ctx, resource) })
	}
	return len(containers)+len(resources) > 0, err
}

// ownContainers leaves out a user's container that has Compose's labels only from its image, as one
// that was built for the copy, or committed from it, hands them down.
func ownContainers(ctx context.Context, client *engine.Client, label string) (own []engine.Container, err error) {
	labelled, err := client.Containers(ctx, label)
	for _, container := range labelled {
		inherited, err := client.ImageLabels(ctx, container.ImageID)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc([]string{labelComposeProject, labelCopy, labelHook}, func(name string) bool { return container.Labels[name] != inherited[name] }) {
			own = append(own, container)
		}
	}
	return own, err
}

func networksAndVolumes(ctx context.Context, client *engine.Client, labels ...string) ([]engine.Resource, error) {
	networks, err := client.Resources(ctx, engine.Network, labels...)
	volumes, volumesErr := client.Resources(ctx, engine.Volume, labels...)
	return append(networks, volumes...), errors.Join(err, volumesErr)
}

// each does all at once, since the time goes in waiting for the engine.
func each[T any](items []T, do func(T) error) error {
	_, err := iter.Mapper[T, struct{}]{MaxGoroutines: 16}.MapErr(items, func(item *T) (struct{}, error) { return struct{}{}, do(*item) })
	return err
}
