package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/model"
	"github.com/confrun/confrun/plan"
)

const (
	// upAllowance is added to the ready timeout for Compose's own work.
	upAllowance = 30 * time.Second
	// upLinger lets an interrupted Compose finish: only then is all that it asked for sure to be listed.
	upLinger = 2 * time.Second
)

var progress = regexp.MustCompile(`(?m)^ ?((Container|Network|Volume|Image) \S+ +(Creat|Start|Wait|Pull|Build|Built|Healthy|Exited)\w* *|Creating (network |volume )?\S+ (\.\.\.( done)?|with .*) *)\r?$`)

var buildStep = regexp.MustCompile(`(?m)^ ---> Running in ([0-9a-f]{12})\r?$`)

func sourceOf(root string, spec *plan.Stack) model.Source {
	source := model.Source{Services: spec.Services, Jobs: spec.Jobs, Profiles: spec.Profiles}
	for _, file := range spec.Compose {
		source.Files = append(source.Files, under(root, file))
	}
	return source
}

func (s *Stack) startContainers(ctx context.Context) error {
	client, err := s.host.engine(ctx)
	if err != nil {
		return err
	}
	source := sourceOf(s.host.options.Root, s.spec)
	files, err := model.Load(ctx, source)
	if err != nil {
		return fmt.Errorf("cannot read its compose files: %w", err)
	}
	c := &containers{stack: s, client: client, model: files, copy: model.Copy{
		Isolate:     s.spec.Isolate || s.host.options.Isolate,
		ImagePrefix: slug(s.spec.Name) + "-" + s.host.project,
		ImageLabels: map[string]string{labelImage: s.host.project},
	}}
	if !client.Host.Local() {
		c.copy.Host, c.copy.Gateway = client.Host.Name, client.Host.Gateway
	}
	s.broker, s.values = c, files.Values
	if lasting := files.LastingData(); s.spec.Fresh && lasting != "" {
		return fmt.Errorf("it is `fresh`, but %s, which would carry data from one copy to the next: use a volume of the stack's own, or mount it read-only (`:ro`)", lasting)
	}
	needs := c.needs()
	if err := s.takeTurn(ctx, c.things(needs)); err != nil {
		return err
	}
	if s.record, err = s.host.newRecord(s.spec.Name); err != nil {
		return err
	}
	if reused, err := s.reuse(ctx, c.define, c.revive); reused || err != nil {
		return err
	}
	if err := s.makeWay(ctx, c.things(needs)); err != nil {
		return err
	}
	published, err := c.checkClashes(ctx, needs)
	if err != nil {
		return err
	}
	if err := c.up(ctx, published); err != nil {
		if len(c.members) == 0 && ctx.Err() == nil {
			return cmp.Or(model.Validate(ctx, source), err)
		}
		return err
	}
	return c.becomeReady(ctx)
}

// define leaves out what differs from copy to copy. Images are compared apart, in revive.
func (c *containers) define() string {
	neutral := c.copy
	neutral.FreePort = func() (int, error) { return 1, nil }
	file, _ := c.model.Render(neutral)
	settings := fmt.Sprint(string(file), c.client.Endpoint, c.copy.Isolate)
	return fmt.Sprintf("%x", c.stack.definition(settings, ownPaths(c.stack.host.options.Root, c.stack.spec, c.model.Inputs())).Sum(nil))
}

func (c *containers) revive(ctx context.Context, kept *record) error {
	c.since, c.started = c.client.Now(), kept.Started
	if err := c.find(ctx, kept.Name); err != nil {
		return err
	}
	for id := range kept.Started {
		if !slices.ContainsFunc(c.members, func(m member) bool { return m.ID == id }) {
			return errors.New("one of its containers is gone")
		}
	}
	for _, m := range c.members {
		if id, _, err := c.client.Image(ctx, c.imageName(m.service), ""); err != nil || id != m.ImageID {
			return cmp.Or(err, fmt.Errorf("the image %s has changed", c.imageName(m.service)))
		}
	}
	if err := c.stack.makeChecks(c.probes()); err != nil {
		return err
	}
	return c.stack.stillReady(ctx)
}

func (c *containers) imageName(service string) string {
	return cmp.Or(c.model.Image(service).Name, c.copy.ImageName(service))
}

func (c *containers) up(ctx context.Context, published []int) error {
	s, r := c.stack, c.stack.record
	c.members, c.started = nil, nil // of a kept copy that was turned down
	compose, err := s.host.compose()
	if err != nil {
		return err
	}
	built, pulls, err := c.checkImages(ctx)
	if err != nil {
		return err
	}
	c.copy.Name = r.Name
	c.copy.Labels = map[string]string{labelProject: s.host.project, labelCopy: r.Name, labelStack: s.spec.Name, labelRoot: s.host.options.Root}
	c.copy.FreePort = func() (int, error) { return s.choosePort(c.copy.Host, published) }
	file, options, err := c.composeFile(ctx, compose)
	if err != nil {
		return err
	}
	argv := slices.Concat(compose, []string{"--project-name", r.Name, "--project-directory", c.model.Dir()}, options,
		[]string{"--file", r.composeFile(), "up", "--detach"})
	limit := s.readyTimeout() + upAllowance
	if len(built) > 0 || pulls {
		limit += s.host.options.BuildTimeout
	}
	if len(built) > 0 {
		argv = append(argv, "--build")
		// Between its build and its start, another copy could move the name to another image.
		building, err := s.host.desk(s.spec.Name).Take(ctx, built, s.waiting)
		if err != nil {
			return err
		}
		defer building.End()
	}

	r.Endpoint, r.Creating = &c.client.Endpoint, true
	if err := errors.Join(r.save(), os.WriteFile(r.composeFile(), file, 0o600)); err != nil {
		return err
	}
	argv = append(argv, c.model.Services()...)
	err = c.runUp(ctx, argv, limit)
	if c.pullTimedOut(ctx, err) {
		s.notify("a pull timed out, and is tried once more")
		err = c.runUp(ctx, argv, limit)
	}
	_ = os.Remove(r.composeFile()) // it may hold secrets
	if _, killed := errors.AsType[*stoppedError](err); killed {
		return fmt.Errorf("not up within %s: %w", limit, err)
	}
	r.Creating = false
	if err != nil {
		return c.explainFailedUp(ctx, err)
	}
	return cmp.Or(c.find(ctx, r.Name), r.save())
}

// composeFile gives the file that makes the copy, and the options that go before it. Compose reads the
// user's own files wherever an override can make the copy of them.
func (c *containers) composeFile(ctx context.Context, compose []string) (file []byte, options []string, err error) {
	if !c.model.CanOverride() || !c.stack.host.takesOverrides(ctx, compose) {
		file, err = c.model.Render(c.copy)
		return file, nil, err
	}
	for _, profile := range c.model.Profiles() {
		options = append(options, "--profile", profile)
	}
	for _, path := range c.stack.spec.Compose {
		options = append(options, "--file", c.stack.host.path(path))
	}
	file, err = c.model.Override(c.copy)
	return file, options, err
}

func (c *containers) runUp(ctx context.Context, argv []string, limit time.Duration) error {
	upCtx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	env := slices.Concat(c.client.Endpoint.Env(), model.ShellEnv())
	return c.stack.run(upCtx, command{argv: argv, env: env, name: "compose up", linger: upLinger, failed: func(end []byte) []byte {
		c.removeFailedStep(ctx, end)
		return progress.ReplaceAll(end, nil)
	}})
}

func (c *containers) checkImages(ctx context.Context) (built []string, pulls bool, err error) {
	for _, service := range c.model.Services() {
		image := c.model.Image(service)
		if image.Built {
			built = append(built, onHost("image "+c.imageName(service), c.copy.Host))
			continue
		}
		if image.Name == "" {
			return nil, false, fmt.Errorf("service %s has neither an image nor a build", service)
		}
		if slices.ContainsFunc(c.model.Services(), func(other string) bool { return c.model.Image(other).Built && c.imageName(other) == image.Name }) {
			continue
		}
		id, _, err := c.client.Image(ctx, image.Name, "")
		switch {
		case err != nil:
			return nil, false, fmt.Errorf("the image %s of service %s: %w", image.Name, service, err)
		case id == "" && image.Never: // Compose 1.29 would pull it all the same
			return nil, false, fmt.Errorf("the image %s of service %s is missing, and its pull_policy is never: pull or build it first", image.Name, service)
		case id == "":
			c.stack.notify("pulling %s", image.Name)
			c.missing = append(c.missing, image.Name)
		}
		pulls = pulls || id == "" || image.Always
	}
	return built, pulls, nil
}

// removeFailedStep removes the container that the classic builder leaves of a RUN that failed. It has
// no label, so Compose's output is the only trace of it.
func (c *containers) removeFailedStep(ctx context.Context, output []byte) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	for _, step := range buildStep.FindAllSubmatch(output, -1) {
		listed, _ := c.client.Containers(ctx)
		for _, container := range listed {
			// A step may print any id, so it must also look like the builder's: exited, of a nameless image.
			if !strings.HasPrefix(container.ID, string(step[1])) || !strings.HasPrefix(container.Image, "sha256:") {
				continue
			}
			if state, _ := c.client.State(ctx, container.ID); state.Status == "exited" {
				_ = c.client.RemoveContainer(ctx, container.ID)
			}
		}
	}
}

// explainFailedUp prefers the service at fault to Compose's word that a dependency failed.
func (c *containers) explainFailedUp(ctx context.Context, err error) error {
	if failure := c.explainFailedPull(ctx, err); failure != nil {
		return failure
	}
	// Compose gives a failed hook's exit code, and leaves its output in a container that is about to go.
	hooks, _ := c.client.Containers(ctx, labelComposeProject+"="+c.stack.record.Name, labelHook)
	for _, hook := range hooks {
		if state, _ := c.client.State(ctx, hook.ID); state.ExitCode != 0 {
			return fmt.Errorf("a %s hook of service %s %s%s", hook.Labels[labelHook], hook.Labels[labelService], ending(state.ExitCode, ""), c.tail(ctx, member{Container: hook}))
		}
	}
	_ = c.find(ctx, c.stack.record.Name) // some were never created
	for _, m := range c.members {
		switch state, _ := c.client.State(ctx, m.ID); {
		case state.Status == "exited" && (state.ExitCode != 0 || !m.job):
			return errors.New(c.describe(ctx, m, state))
		case state.Health == "unhealthy":
			return fmt.Errorf("service %s is unhealthy, and another depends on it%s", m.service, quote(state.HealthLog))
		}
	}
	return err
}
