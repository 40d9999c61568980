package store

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
)

// Follow reads a log as it grows, until its attempt has ended or the confrun that ran it is gone.
func (s *Store) Follow(ctx context.Context, r *attempt.Record, log *os.File) io.Reader {
	return &follower{log: log, ctx: ctx, running: func() bool {
		stage, _ := progress(filepath.Join(s.Dir, attemptsFolder, Slug(r.Unit)), &entry{id: r.ID, sources: r.Sources})
		return stage == unfinished && s.runIsLive(r.Run)
	}}
}

type follower struct {
	log     *os.File
	ctx     context.Context
	running func() bool
}

func (f *follower) Read(buffer []byte) (int, error) {
	const pause = 100 * time.Millisecond
	for {
		// Asked before reading, so that the last lines cannot arrive between the read and the answer.
		running := f.running()
		if n, err := f.log.Read(buffer); !running || !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-f.ctx.Done():
			return 0, f.ctx.Err()
		case <-time.After(pause):
		}
	}
}
