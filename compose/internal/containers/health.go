package containers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/compose/internal/kind"
	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/internal/probe"
	"github.com/confrun/confrun/internal/sys/files"
)

// HealthChecks gives the healthchecks of a service, or for "" those that any service has. Run asks for the
// engine's verdict, and Confirm runs the command.
func (c *Project) HealthChecks(service string) (checks []kind.Check, err error) {
	members, err := c.of(service)
	for _, m := range members {
		if m.found.HealthCommand == nil {
			continue
		}
		check := c.stateCheck(m, isHealthy)
		// RabbitMQ's tools make the file that holds its cookie, and the broker may then be unable to read it.
		check.HarmsEarly = slices.Contains(m.found.Exposed, probe.Named("amqp").Port) || strings.Contains(strings.Join(m.found.HealthCommand, " "), "rabbitmq")
		check.Kind, check.Name = "healthcheck", "the healthcheck probe of "+m.service
		check.Confirm = func(ctx context.Context) error {
			ctx, cancel := wait.WithAwakeTimeout(ctx, m.found.HealthTimeout, nil)
			defer cancel()
			return c.exec(ctx, m, m.found.HealthCommand)
		}
		checks = append(checks, check)
	}
	if err == nil && len(checks) == 0 {
		err = fmt.Errorf("service %s has no healthcheck: give it one, or use a probe that speaks its protocol", service)
	}
	return checks, err
}

// Frozen names a stopped process of a service.
func (c *Project) Frozen(ctx context.Context, service string) error {
	members, _ := c.of(service)
	for _, m := range members {
		if states, _ := c.client.Processes(ctx, m.ID, "-o", "pid,stat"); slices.ContainsFunc(states, kind.IsStoppedState) {
			return fmt.Errorf("a process of %s is stopped", m)
		}
	}
	return nil
}

// FullDisk asks df in each container about the places that it can write to. An image without df says nothing.
func (c *Project) FullDisk(ctx context.Context) error {
	return wait.All(c.longRunning(), func(m member) error {
		var table bytes.Buffer
		if _, err := c.client.Exec(ctx, m.ID, append([]string{"df", "-Pk"}, m.found.Writable...), &table); err != nil || len(m.found.Writable) == 0 {
			return nil //nolint:nilerr // the log is the other witness
		}
		for row := range strings.Lines(table.String()) {
			if place, full := fullIn(row); full {
				return errors.New("the disk of " + m.String() + " is full at " + place)
			}
		}
		return nil
	})
}

// fullIn reads a row of `df -Pk`.
func fullIn(row string) (place string, full bool) {
	const sizeColumn, freeColumn, placeColumn = 1, 3, 5
	columns := strings.Fields(row)
	if len(columns) <= placeColumn {
		return "", false
	}
	size, sizeErr := strconv.ParseUint(columns[sizeColumn], 10, 64)
	free, freeErr := strconv.ParseUint(columns[freeColumn], 10, 64)
	return strings.Join(columns[placeColumn:], " "), sizeErr == nil && freeErr == nil && files.IsFull(size<<10, free<<10)
}

// Listeners describes each service that is no job.
func (c *Project) Listeners() (listeners []kind.Listener) {
	for _, m := range c.longRunning() {
		if slices.ContainsFunc(listeners, func(other kind.Listener) bool { return other.Service == m.service }) {
			continue
		}
		listener := kind.Listener{Service: m.service, Image: c.model.Services[m.service].Image, Command: m.found.Command}
		for _, published := range m.Ports {
			if published.Protocol == "tcp" && !slices.Contains(listener.Ports, published.Target) {
				listener.Ports = append(listener.Ports, published.Target)
			}
		}
		listeners = append(listeners, listener)
	}
	return listeners
}
