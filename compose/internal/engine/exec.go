package engine

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"
)

// Exec runs a command in a container and gives its exit code.
func (c *Client) Exec(ctx context.Context, id string, argv []string, out io.Writer) (int, error) {
	created, err := c.api.ContainerExecCreate(ctx, id, container.ExecOptions{Cmd: argv, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return 0, err
	}
	attached, err := c.attach(ctx, created.ID)
	if err != nil {
		return 0, err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	if _, err := stdcopy.StdCopy(out, out, attached.Reader); err != nil {
		return 0, errors.Join(ctx.Err(), err)
	}
	for {
		ended, err := c.api.ContainerExecInspect(ctx, created.ID)
		if err != nil || !ended.Running {
			return ended.ExitCode, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// attach returns when ctx ends, which Docker's client does not while it waits for the engine to take the connection over.
func (c *Client) attach(ctx context.Context, execID string) (types.HijackedResponse, error) {
	var attached types.HijackedResponse
	done := make(chan error, 1)
	go func() {
		var err error
		attached, err = c.api.ContainerExecAttach(ctx, execID, container.ExecAttachOptions{})
		done <- err
	}()
	select {
	case err := <-done:
		return attached, err
	case <-ctx.Done():
		go func() {
			if <-done == nil {
				attached.Close()
			}
		}()
		return types.HijackedResponse{}, ctx.Err()
	}
}
