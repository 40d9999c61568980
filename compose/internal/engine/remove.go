package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/confrun/confrun/compose/internal/wait"
)

// Every container, network and volume of a stack carries these labels.
const (
	LabelProject = "confrun.project"
	LabelCopy    = "confrun.copy"
	LabelStack   = "confrun.stack"
	LabelRoot    = "confrun.root" // only for people
	// LabelCheckout is the same for a folder of one machine, wherever the records of its stacks were kept.
	LabelCheckout = "confrun.checkout"
	// LabelImage holds the project, on built images. Containers inherit it, so it cannot be one of the others.
	LabelImage = "confrun.built-for"
)

// These are Compose's own labels, which are all that the container of a hook carries.
const (
	LabelComposeProject = "com.docker.compose.project"
	LabelService        = "com.docker.compose.service"
	LabelHook           = "com.docker.compose.hook"
)

// SettleTime is how long an engine may go on with a request from a Compose that was killed.
const SettleTime = time.Second

// RemoveProject removes what `compose down --volumes --timeout 0` would, without the wait for Compose to
// start. If a killed Compose was still creating the project, it looks again until nothing more appears.
func (c *Client) RemoveProject(ctx context.Context, name string, creating bool) (found bool, err error) {
	for failures := 0; ; {
		foundNow, err := c.removeLabelled(ctx, LabelComposeProject+"="+name)
		found = found || foundNow
		switch {
		case errors.Is(err, ErrStalled) && !c.answersPing(ctx):
			return found, ErrStalled
		case err != nil:
			// The engine refuses while it is itself starting or removing a container.
			if failures++; failures == 10 || !wait.For(ctx, SettleTime/2) {
				return found, err
			}
		case creating:
			wait.For(ctx, SettleTime)
			creating = foundNow
		default:
			return found, nil
		}
	}
}

func (c *Client) removeLabelled(ctx context.Context, label string) (found bool, err error) {
	for _, kinds := range [][]string{{Containers}, {Networks, Volumes}} { // the containers use the others
		resources, err := c.ListAll(ctx, kinds, label)
		if err == nil && kinds[0] == Containers {
			resources, err = c.withoutInherited(ctx, resources)
		}
		found = found || len(resources) > 0
		if err = errors.Join(err, wait.All(resources, func(r Resource) error { return c.Remove(ctx, r) })); err != nil {
			return found, err
		}
	}
	return found, nil
}

// withoutInherited leaves out a user's container that has a stack's labels only from its image, because
// the image was built for that stack or committed from it.
func (c *Client) withoutInherited(ctx context.Context, containers []Resource) (own []Resource, err error) {
	for _, container := range containers {
		image, err := c.Image(ctx, container.ImageID)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc([]string{LabelComposeProject, LabelCopy, LabelHook}, func(name string) bool { return container.Labels[name] != image.Labels[name] }) {
			own = append(own, container)
		}
	}
	return own, nil
}
