package state

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
)

const (
	recordVersion = 1
	recordSuffix  = ".stack.json"
)

// Record is written before a copy of a stack is started, and deleted after the last of it is gone. The run
// that uses the copy has a lock on its name, so a record that is not locked was kept or left behind.
type Record struct {
	Version    int      `json:"version"`
	Name       string   `json:"name"` // also its Compose project
	Stack      string   `json:"stack"`
	Kept       bool     `json:"kept,omitempty"`
	Definition string   `json:"definition,omitempty"`
	Holds      []string `json:"holds,omitempty"` // the resources that no other stack can have meanwhile

	Endpoint *engine.Endpoint `json:"endpoint,omitempty"`
	// Creating says that Compose may have asked for something that the engine does not list yet.
	Creating bool `json:"creating,omitempty"`
	// Started has the start time of each container that must stay up. It is nil until the stack is ready.
	Started map[string]time.Time `json:"started,omitempty"`

	Dir     string         `json:"dir,omitempty"`
	Process *proc.Handle   `json:"process,omitempty"`
	Ports   map[string]int `json:"ports,omitempty"`

	Path  string        `json:"-"`
	Lock  Lock          `json:"-"`
	Child *proc.Process `json:"-"` // if this run started it
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// NamePrefix begins the names of a stack's copies and images.
func NamePrefix(stack string) string {
	return strings.Trim(notInName.ReplaceAllString(fmt.Sprintf("confrun-%.30s", strings.ToLower(stack)), "-"), "-") + "-"
}

// NewRecord gives a record that is neither saved nor claimed.
func (s *Store) NewRecord(name, stack string, endpoint *engine.Endpoint) *Record {
	path := filepath.Join(s.Dir, s.Project+"-"+filepath.Base(name)+recordSuffix)
	return &Record{Version: recordVersion, Name: name, Stack: stack, Endpoint: endpoint, Path: path}
}

// Save writes the record.
func (r *Record) Save() error {
	text, _ := json.Marshal(r)
	return files.Replace(r.Path, text)
}

func (r *Record) read() error {
	text, err := os.ReadFile(r.Path)
	if err != nil {
		return err
	}
	*r = Record{Path: r.Path, Lock: r.Lock}
	err = json.Unmarshal(text, r)
	switch {
	case r.Version > recordVersion:
		return fmt.Errorf("%s has version %d, and this confrun knows up to %d: upgrade confrun", r.Path, r.Version, recordVersion)
	case err != nil || r.Name == "":
		return fmt.Errorf("%s is damaged: delete it, and run `confrun down`", r.Path)
	}
	return nil
}

// ComposeFile is where confrun's own compose file for the copy lies while Compose reads it.
func (r *Record) ComposeFile() string {
	return strings.TrimSuffix(r.Path, recordSuffix) + ".compose.json"
}

// Keep leaves the copy up for a later run.
func (r *Record) Keep() error {
	r.Kept = true
	if err := r.Save(); err != nil {
		return err
	}
	if r.Child != nil {
		r.Child.Disown()
	}
	r.Lock.Release()
	return nil
}

// Delete removes the record and the copy's files.
func (r *Record) Delete() {
	_ = os.RemoveAll(r.Dir) // does nothing for ""
	_ = os.Remove(r.ComposeFile())
	_ = os.Remove(r.Path)
	r.Lock.Release()
}
