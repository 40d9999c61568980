package compose

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/turn"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
)

const (
	recordVersion = 1
	recordSuffix  = ".stack.json"
)

// record is written before a copy of a stack is started, and removed after the last of it is gone.
// Whoever uses the copy has a turn at its name; a record whose turn is free is kept, or was left.
type record struct {
	Version    int      `json:"version"`
	Name       string   `json:"name"` // also its Compose project
	Stack      string   `json:"stack"`
	Kept       bool     `json:"kept,omitempty"`
	Definition string   `json:"definition,omitempty"`
	Holds      []string `json:"holds,omitempty"` // the things that no other stack can have meanwhile

	Endpoint *engine.Endpoint `json:"endpoint,omitempty"`
	// Creating says that Compose may have asked for something that the engine does not list yet.
	Creating bool                 `json:"creating,omitempty"`
	Started  map[string]time.Time `json:"started,omitempty"` // of each container that must stay up

	Dir     string         `json:"dir,omitempty"`
	Process *proc.Handle   `json:"process,omitempty"`
	Ports   map[string]int `json:"ports,omitempty"`

	path  string
	turn  *turn.Turn
	child *proc.Process // if this confrun started it
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func slug(stack string) string {
	return strings.Trim(notInName.ReplaceAllString(fmt.Sprintf("confrun-%.30s", strings.ToLower(stack)), "-"), "-")
}

// newRecord gives an unsaved record, with its turn.
func (h *Host) newRecord(stack string) (*record, error) {
	r := h.blankRecord(slug(stack)+"-"+strings.ToLower(rand.Text()[:10]), stack)
	var err error
	if r.turn, err = h.desk(stack).Try(r.Name); err != nil {
		return nil, err
	}
	return r, nil
}

func (h *Host) blankRecord(name, stack string) *record {
	return &record{Version: recordVersion, Name: name, Stack: stack, path: filepath.Join(h.shared, h.project+"-"+filepath.Base(name)+recordSuffix)}
}

func (r *record) save() error {
	text, _ := json.Marshal(r)
	return files.Replace(r.path, text)
}

func (r *record) composeFile() string {
	return strings.TrimSuffix(r.path, recordSuffix) + ".compose.json"
}

// keep leaves the copy up for a later run.
func (r *record) keep() error {
	r.Kept = true
	if err := r.save(); err != nil {
		return err
	}
	if r.child != nil {
		r.child.Disown()
	}
	r.turn.End()
	return nil
}

// records reads this project's. They may be in use: claim one before acting on it.
func (h *Host) records() ([]*record, error) {
	entries, _ := os.ReadDir(h.shared)
	var records []*record
	var failures []error
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), h.project+"-") && strings.HasSuffix(entry.Name(), recordSuffix) {
			r := &record{path: filepath.Join(h.shared, entry.Name())}
			if err := r.read(); err == nil {
				records = append(records, r)
			} else if !errors.Is(err, fs.ErrNotExist) {
				failures = append(failures, err)
			}
		}
	}
	return records, errors.Join(failures...)
}

func (r *record) read() error {
	text, err := os.ReadFile(r.path)
	if err != nil {
		return err
	}
	*r = record{path: r.path, turn: r.turn}
	err = json.Unmarshal(text, r)
	switch {
	case r.Version > recordVersion:
		return fmt.Errorf("%s has version %d, and this confrun knows up to %d: upgrade confrun", r.path, r.Version, recordVersion)
	case err != nil || r.Name == "":
		return fmt.Errorf("%s is damaged: delete it, and run `confrun down`", r.path)
	}
	return nil
}

// claim takes a record's turn and brings it up to date. It reports false if a live run has the turn.
// With waiting set it waits for that run instead.
func (h *Host) claim(ctx context.Context, r *record, waiting func(thing, holder string)) (claimed bool, err error) {
	if waiting == nil {
		r.turn, err = h.desk(r.Stack).Try(r.Name)
	} else {
		r.turn, err = h.desk(r.Stack).Take(ctx, []string{r.Name}, waiting)
	}
	if r.turn == nil {
		return false, err
	}
	if err = r.read(); errors.Is(err, fs.ErrNotExist) {
		r.Kept, r.Creating, err = false, false, nil
	} else if err != nil {
		r.turn.End()
	}
	return err == nil, err
}
