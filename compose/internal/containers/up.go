package containers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/model"
)

const (
	// upAllowance is added to the ready timeout for Compose's own work.
	upAllowance = 30 * time.Second
	// upGrace lets an interrupted Compose finish: only then is all that it asked for sure to be listed.
	upGrace = 2 * time.Second
)

var progress = regexp.MustCompile(`(?m)^ ?((Container|Network|Volume|Image) \S+ +(Creat|Start|Wait|Pull|Build|Built|Healthy|Exited)\w* *|Creating (network |volume )?\S+ (\.\.\.( done)?|with .*) *)\r?$`)

// Prepare has nothing to do, since Compose builds images as it starts them.
func (*Project) Prepare(context.Context) error { return nil }

// Definition leaves out what differs from copy to copy. Adopt compares the images.
func (c *Project) Definition(context.Context) (settings any, paths []string) {
	neutral := c.changes
	neutral.FreePort = func() (int, error) { return 1, nil }
	file, _ := c.model.Render(neutral)
	return fmt.Sprint(string(file), c.client.Endpoint, c.changes.Isolate), c.source.OwnPaths(c.Store.Root, c.model.Inputs())
}

// Adopt checks that the kept copy has all of its containers, and that their images are the current ones.
func (c *Project) Adopt(ctx context.Context) error {
	c.readyAt = c.client.Now()
	if err := c.find(ctx); err != nil {
		return err
	}
	for id := range c.Record.Started {
		if !slices.ContainsFunc(c.longRunning(), func(m member) bool { return m.ID == id }) {
			return errors.New("one of its containers is gone")
		}
	}
	for _, m := range c.members {
		if image, err := c.client.Image(ctx, c.imageName(m.service)); err != nil || image.ID != m.ImageID {
			return cmp.Or(err, fmt.Errorf("the image %s has changed", c.imageName(m.service)))
		}
	}
	return nil
}

// Up runs `compose up`, unless something else has one of the stack's ports or names.
func (c *Project) Up(ctx context.Context) error {
	c.members, c.toRestart = nil, kind.RestartedBy(c.Spec.AfterStart) // any members so far were those of a rejected kept copy
	published, err := c.checkClashes(ctx)
	if err != nil {
		return err
	}
	c.changes.Name, c.changes.FreePort = c.Record.Name, func() (int, error) { return c.ChoosePort(c.changes.Host, published) }
	c.changes.Labels = map[string]string{
		engine.LabelProject: c.Store.Project, engine.LabelCheckout: c.Store.Checkout,
		engine.LabelCopy: c.Record.Name, engine.LabelStack: c.Spec.Name, engine.LabelRoot: c.Store.Root,
	}
	err = c.composeUp(ctx)
	if err != nil && len(c.members) == 0 && ctx.Err() == nil {
		return cmp.Or(model.Validate(ctx, c.source), err)
	}
	return err
}

func (c *Project) composeUp(ctx context.Context) error {
	argv, file, err := c.upCommand()
	if err != nil {
		return err
	}
	built, pulls, err := c.checkImages(ctx)
	if err != nil {
		return err
	}
	limit := c.ReadyTimeout() + upAllowance
	if len(built) > 0 || pulls {
		limit += c.BuildTimeout
	}
	// Between an image's build and its start, another copy could move its name to another image.
	lock, err := c.Store.Lock(ctx, c.Spec.Name, c.Waiting, built...)
	if err != nil {
		return err
	}
	defer lock.Release()

	r := c.Record
	r.Endpoint, r.Creating = &c.client.Endpoint, true
	if err := errors.Join(r.Save(), os.WriteFile(r.ComposeFile(), file, 0o600)); err != nil {
		return err
	}
	if err = c.runUp(ctx, argv, limit); c.pullTimedOut(ctx, err) {
		c.Notify("a pull timed out, and is tried once more")
		err = c.runUp(ctx, argv, limit)
	}
	_ = os.Remove(r.ComposeFile()) // it may hold secrets
	if failure, ran := errors.AsType[*kind.CommandError](err); ran && failure.Cancelled {
		job := c.unfinishedJob(ctx)
		r.Creating = job == nil // Compose creates every container before it starts one
		return fmt.Errorf("not up within %s: %w", limit, cmp.Or(job, err))
	}
	if r.Creating = false; err != nil {
		return c.explainFailedUp(ctx, err)
	}
	return cmp.Or(c.find(ctx), r.Save())
}

// unfinishedJob names a job that Compose may be waiting for, or gives nil.
func (c *Project) unfinishedJob(ctx context.Context) error {
	_ = c.find(ctx) // some were never created
	for _, m := range c.members {
		if m.job && m.found.Status == "running" {
			return fmt.Errorf("%s is still running%s", m, c.log(m).LastLines(ctx))
		}
	}
	return nil
}

// upCommand gives Compose's command line, and the file of confrun's own that it names. That file is an override
// of the user's files where Compose can take one, and otherwise replaces them.
func (c *Project) upCommand() (argv []string, file []byte, err error) {
	compose, err := c.compose()
	if err != nil {
		return nil, nil, err
	}
	argv = append(slices.Clone(compose.Argv), "--project-name", c.Record.Name, "--project-directory", c.model.WorkingDir)
	render := c.model.Render
	if compose.TakesOverride && !c.model.NamesProject {
		render = c.model.Override
		for _, profile := range c.model.Profiles {
			if profile != "" {
				argv = append(argv, "--profile", profile)
			}
		}
		for _, path := range c.source.Files {
			argv = append(argv, "--file", path)
		}
	}
	if argv = append(argv, "--file", c.Record.ComposeFile(), "up", "--detach"); len(c.model.ServicesWithBuild()) > 0 {
		argv = append(argv, "--build")
	}
	file, err = render(c.changes)
	return append(argv, c.model.ServiceNames()...), file, err
}

func (c *Project) runUp(ctx context.Context, argv []string, limit time.Duration) error {
	upCtx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := c.Run(upCtx, argv, slices.Concat(c.client.Endpoint.Env(), c.source.ShellEnv()), upGrace)
	if failure, ran := errors.AsType[*kind.CommandError](err); ran {
		c.removeFailedStep(ctx, failure.Output)
		failure.Name, failure.Output = "compose up", progress.ReplaceAllString(failure.Output, "")
	}
	return err
}

// explainFailedUp names the image, hook or service at fault, where Compose only says that a dependency failed.
func (c *Project) explainFailedUp(ctx context.Context, err error) error {
	if rateLimit.MatchString(err.Error()) && !c.hasContainers(ctx) {
		return fmt.Errorf("a registry's rate limit stopped a pull, which is not tried again: log in to the registry, use a mirror, or wait: %w", err)
	}
	if name := c.stillMissing(ctx); name != "" {
		return fmt.Errorf("the image %s is missing, and was not pulled: %w", name, err)
	}
	// Compose gives a failed hook's exit code, and leaves its output in a container that is about to go.
	hooks, _ := c.client.List(ctx, engine.Containers, engine.LabelComposeProject+"="+c.Record.Name, engine.LabelHook)
	for _, hook := range hooks {
		if state, _ := c.client.State(ctx, hook.ID); state.ExitCode != 0 {
			return fmt.Errorf("a %s hook of service %s %s%s", hook.Labels[engine.LabelHook], hook.Labels[engine.LabelService],
				kind.Ending(state.ExitCode, ""), c.log(member{Resource: hook}).LastLines(ctx))
		}
	}
	_ = c.find(ctx) // some were never created
	for _, m := range c.members {
		switch state := m.found; {
		case state.Status == "exited" && (state.ExitCode != 0 || !m.job):
			return c.describe(ctx, m, state)
		case state.Health == "unhealthy":
			return fmt.Errorf("service %s is unhealthy, and another depends on it%s", m.service, kind.Quote(state.HealthLog))
		}
	}
	return err
}
