package compose

import (
	"context"
	"errors"
	"fmt"
	"regexp"
)

// The engine hands a registry's failure on only as text.
var (
	rateLimit      = regexp.MustCompile(`(?i)toomanyrequests|too many requests|rate limit`)
	networkTimeout = regexp.MustCompile(`(?i)i/o timeout|handshake timeout|Client\.Timeout exceeded|timeout awaiting|deadline exceeded|connection timed out|gateway time-?out|request timeout`)
)

// pullTimedOut reports whether `up` is worth another try. Another would only prolong a rate limit.
func (c *containers) pullTimedOut(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil || rateLimit.MatchString(err.Error()) || c.hasContainers(ctx) {
		return false
	}
	if _, stalled := errors.AsType[*stoppedError](err); stalled {
		return c.stillMissing(ctx) != ""
	}
	return networkTimeout.MatchString(err.Error())
}

// explainFailedPull gives nil if `up` failed for another reason.
func (c *containers) explainFailedPull(ctx context.Context, err error) error {
	if rateLimit.MatchString(err.Error()) && !c.hasContainers(ctx) {
		return fmt.Errorf("a registry's rate limit stopped a pull, which is not tried again: log in to the registry, use a mirror, or wait: %w", err)
	}
	if name := c.stillMissing(ctx); name != "" {
		return fmt.Errorf("the image %s is missing, and was not pulled: %w", name, err)
	}
	return nil
}

// hasContainers shows that Compose is past pulling and building, which it does first.
func (c *containers) hasContainers(ctx context.Context) bool {
	created, err := c.client.Containers(ctx, labelCopy+"="+c.stack.record.Name)
	return err != nil || len(created) > 0
}

func (c *containers) stillMissing(ctx context.Context) string {
	for _, name := range c.missing {
		if id, _, err := c.client.Image(ctx, name, ""); id == "" && err == nil {
			return name
		}
	}
	return ""
}
