package store

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

const (
	attemptsFolder = "attempts"
	idTimeLayout   = "20060102T150405.000000Z"
	maxRecordBytes = 16 << 20
)

var errDamaged = errors.New("it is damaged")

type entry struct {
	id, sources string
	record      *attempt.Record // nil until read
}

func (e *entry) fileName() string { return e.id + "_" + e.sources + ".json" }

// unitRecords is one unit's folder as it was first seen, and what this process has added since. An
// attempt that another confrun starts meanwhile is that one's business.
type unitRecords struct {
	mu        sync.Mutex
	dir       string
	listed    bool
	entries   []*entry            // oldest first
	bySources map[string][]*entry // the same; nil until asked for
	streaks   map[string]streak   // by the id of the first; nil until read
}

// NewID makes an id that sorts by time.
func NewID(at time.Time) string {
	return at.UTC().Format(idTimeLayout) + "-" + strings.ToLower(rand.Text()[:8])
}

// Attempts lists a unit's records on the given sources, oldest first; with "", on any sources.
func (s *Store) Attempts(unit plan.Unit, sources string) (records []*attempt.Record, err error) {
	err = s.withUnit(unit.ID, func(u *unitRecords) error {
		for _, e := range u.entries {
			if sources != "" && e.sources != sources {
				continue
			}
			if err := u.load(e, unit); err != nil {
				return err
			}
			records = append(records, e.record)
		}
		return nil
	})
	return records, err
}

// Newest gives the unit's newest record that is wanted, on any sources, or nil.
func (s *Store) Newest(unit plan.Unit, wanted func(*attempt.Record) bool) (*attempt.Record, error) {
	var newest *attempt.Record
	err := s.withUnit(unit.ID, func(u *unitRecords) error {
		for _, e := range slices.Backward(u.entries) {
			if err := u.load(e, unit); err != nil {
				return err
			}
			if wanted(e.record) {
				newest = e.record
				break
			}
		}
		return nil
	})
	return newest, err
}

// Begin gives the record its id and stores it, before its attempt starts.
func (s *Store) Begin(r *attempt.Record) error {
	return s.withUnit(r.Unit, func(u *unitRecords) error {
		// A new attempt is the newest even if a clock, ours or that of a merged machine, is wrong.
		at := r.Started
		if n := len(u.entries); n > 0 {
			last, _ := time.Parse(idTimeLayout, u.entries[n-1].id[:len(idTimeLayout)])
			if next := last.Add(time.Microsecond); next.After(at) {
				at = next
			}
		}
		r.Version, r.ID = attempt.Version, NewID(at)
		e := &entry{id: r.ID, sources: r.Sources}
		if err := os.MkdirAll(s.LogDir(r), 0o755); err != nil {
			return err
		}
		if err := u.write(e, r); err != nil {
			return err
		}
		u.entries, u.bySources = append(u.entries, e), nil
		return nil
	})
}

// Finish stores the record of an attempt that has ended. If it fails, the attempt stays abandoned.
func (s *Store) Finish(r *attempt.Record) error {
	return s.withUnit(r.Unit, func(u *unitRecords) error {
		for _, e := range slices.Backward(u.entries) {
			if e.id == r.ID {
				return u.write(e, r)
			}
		}
		return fmt.Errorf("attempt %s was never begun", r.ID)
	})
}

func (s *Store) withUnit(id string, use func(*unitRecords) error) error {
	return s.withFolder(Slug(id), use)
}

func (s *Store) withFolder(name string, use func(*unitRecords) error) error {
	s.mu.Lock()
	u := s.units[name]
	if u == nil {
		u = &unitRecords{dir: filepath.Join(s.Dir, attemptsFolder, name)}
		s.units[name] = u
	}
	s.mu.Unlock()

	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.listed {
		var err error
		if u.entries, err = listRecords(u.dir); err != nil {
			return err
		}
		u.listed = true
	}
	return use(u)
}

func listRecords(dir string) ([]*entry, error) {
	folder, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	slices.Sort(names)
	all, entries := make([]entry, len(names)), make([]*entry, 0, len(names))
	for i, name := range names {
		if all[i].parse(name) {
			entries = append(entries, &all[i])
		}
	}
	return entries, err
}

// parse reads a file's name, which holds its id and its sources so that a reader opens only those it needs.
// A regular expression would take longer than the listing.
func (e *entry) parse(name string) bool {
	stem, isJSON := strings.CutSuffix(name, ".json")
	e.id, e.sources, _ = strings.Cut(stem, "_")
	const stamp = len(idTimeLayout)
	return isJSON && len(e.id) > stamp+1 && e.id[stamp-1:stamp+1] == "Z-" && e.sources != "" && inNames(stem)
}

func inNames(text string) bool {
	for _, c := range []byte(text) {
		if (c < '0' || c > '9') && (c < 'a' || c > 'z') && c != 'T' && c != 'Z' && c != '.' && c != '-' && c != '_' {
			return false
		}
	}
	return true
}

func (u *unitRecords) write(e *entry, r *attempt.Record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := files.Replace(filepath.Join(u.dir, e.fileName()), append(data, '\n')); err != nil {
		return fmt.Errorf("cannot store the attempt's record, so it is no result: %w", err)
	}
	stored := *r
	stored.Checks = slices.Clone(r.Checks)
	e.record = &stored
	return nil
}

func (u *unitRecords) load(e *entry, unit plan.Unit) error {
	if e.record != nil {
		return nil
	}
	r, err := readRecord(u.dir, e)
	if errors.Is(err, errDamaged) || err == nil && r.Unit != unit.ID {
		// To skip it would let an older result pass for the newest, so it stands as abandoned.
		r, err = &attempt.Record{Version: attempt.Version, ID: e.id, Unit: unit.ID, Sources: e.sources, PastRequires: true}, nil
		for _, b := range unit.Class.Behaviours {
			r.Checks = append(r.Checks, attempt.Check{Behaviour: b.ID, Want: b.Count})
		}
	}
	e.record = r
	return err
}

func readRecord(dir string, e *entry) (*attempt.Record, error) {
	path := filepath.Join(dir, e.fileName())
	data, err := files.Head(path, maxRecordBytes)
	if err != nil {
		return nil, err
	}
	r := new(attempt.Record)
	err = json.Unmarshal(data, r)
	if r.Version > attempt.Version {
		return nil, fmt.Errorf("%s is a version %d record, and this confrun reads up to version %d; upgrade confrun", path, r.Version, attempt.Version)
	}
	if err != nil || r.ID != e.id || r.Sources != e.sources {
		return nil, errDamaged
	}
	return r, nil
}
