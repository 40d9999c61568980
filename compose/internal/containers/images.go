package containers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/port"
)

// The engine hands a registry's failure on only as text.
var (
	rateLimit      = regexp.MustCompile(`(?i)toomanyrequests|too many requests|rate limit`)
	networkTimeout = regexp.MustCompile(`(?i)i/o timeout|handshake timeout|Client\.Timeout exceeded|timeout awaiting|deadline exceeded|connection timed out|gateway time-?out|request timeout`)
)

var buildStep = regexp.MustCompile(`(?m)^ ---> Running in ([0-9a-f]{12})\r?$`)

func (c *Project) imageName(service string) string {
	return cmp.Or(c.model.Services[service].Image, c.changes.ImageName(service))
}

// checkImages names the images that Compose will build, as resources to lock, and reports whether it will pull.
func (c *Project) checkImages(ctx context.Context) (built []string, pulls bool, err error) {
	resource := func(service string) string { return port.OnHost("image "+c.imageName(service), c.changes.Host) }
	for _, service := range c.model.ServicesWithBuild() {
		built = append(built, resource(service))
	}
	for _, service := range c.model.ServiceNames() {
		name, policy := c.model.Services[service].Image, c.model.Services[service].PullPolicy
		if slices.Contains(built, resource(service)) {
			continue
		}
		if name == "" {
			return nil, false, fmt.Errorf("service %s has neither an image nor a build", service)
		}
		image, err := c.client.Image(ctx, name)
		switch {
		case err != nil:
			return nil, false, fmt.Errorf("the image %s of service %s: %w", name, service, err)
		case image.ID == "" && policy == "never": // Compose 1.29 would pull it all the same
			return nil, false, fmt.Errorf("the image %s of service %s is missing, and its pull_policy is never: pull or build it first", name, service)
		case image.ID == "":
			c.Notify("pulling %s", name)
			c.missing = append(c.missing, name)
		}
		pulls = pulls || image.ID == "" || policy == "always"
	}
	return built, pulls, nil
}

// pullTimedOut reports whether `up` is worth another try. Another would only prolong a rate limit.
func (c *Project) pullTimedOut(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil || rateLimit.MatchString(err.Error()) || c.hasContainers(ctx) {
		return false
	}
	if failure, ran := errors.AsType[*kind.CommandError](err); ran && failure.Cancelled {
		return c.stillMissing(ctx) != ""
	}
	return networkTimeout.MatchString(err.Error())
}

// hasContainers shows that Compose is past pulling and building, which it does first.
func (c *Project) hasContainers(ctx context.Context) bool {
	created, err := c.client.List(ctx, engine.Containers, engine.LabelCopy+"="+c.Record.Name)
	return err != nil || len(created) > 0
}

func (c *Project) stillMissing(ctx context.Context) string {
	for _, name := range c.missing {
		if image, err := c.client.Image(ctx, name); image.ID == "" && err == nil {
			return name
		}
	}
	return ""
}

// removeFailedStep removes the container that the classic builder leaves of a RUN that failed. It has
// no label, so Compose's output is the only trace of it.
func (c *Project) removeFailedStep(ctx context.Context, output string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), kind.CleanUpTime)
	defer cancel()
	for _, step := range buildStep.FindAllStringSubmatch(output, -1) {
		listed, _ := c.client.List(ctx, engine.Containers)
		for _, container := range listed {
			// A step may print any id, so it must also look like the builder's: exited, of a nameless image.
			if !strings.HasPrefix(container.ID, step[1]) || !strings.HasPrefix(container.Image, "sha256:") {
				continue
			}
			if state, _ := c.client.State(ctx, container.ID); state.Status == "exited" {
				_ = c.client.Remove(ctx, container)
			}
		}
	}
}
