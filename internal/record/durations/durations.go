// Package durations reads and writes the committed file of unit durations that balances shards.
package durations

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/confrun/confrun/internal/sys/decode"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

const (
	version  = 1
	maxBytes = 16 << 20
	longest  = 30 * 24 * time.Hour
)

type file struct {
	Version   int                `json:"version"`
	Generator string             `json:"generator"` // by which any checkout knows that the file is no source
	Seconds   map[string]float64 `json:"seconds"`
}

// ForPlan reads the named file, or else the config's. The config's need not have been written yet.
func ForPlan(p *plan.Plan, named string) (map[string]time.Duration, error) {
	if named != "" {
		return read(named)
	}
	if p.Durations == "" {
		return nil, nil
	}
	known, err := read(p.Path(p.Durations))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return known, err
}

func read(path string) (map[string]time.Duration, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the durations: %w", err)
	}
	defer source.Close()
	var stored file
	decoder := json.NewDecoder(decode.Text(io.LimitReader(source, maxBytes)))
	if err := decoder.Decode(&stored); err != nil {
		return nil, fmt.Errorf("%s is not a durations file (%w); remove it, and write it again with --save-durations", path, err)
	}
	if stored.Version != version {
		return nil, fmt.Errorf("%s has version %d, and this confrun reads version %d; upgrade confrun, or write the file again", path, stored.Version, version)
	}
	known := make(map[string]time.Duration, len(stored.Seconds))
	for unit, seconds := range stored.Seconds {
		if seconds < 0 || seconds > longest.Seconds() {
			return nil, fmt.Errorf("%s gives %s %v seconds; give a time from 0 to 30 days", path, unit, seconds)
		}
		known[unit] = time.Duration(seconds * float64(time.Second))
	}
	return known, nil
}

// Update writes the measured durations into the file, and keeps those of other units.
func Update(path string, units []plan.Unit, lastTook func(plan.Unit) (time.Duration, bool)) error {
	known, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		known = map[string]time.Duration{}
	} else if err != nil {
		return err
	}
	for _, unit := range units {
		if took, measured := lastTook(unit); measured {
			known[unit.ID] = took
		}
	}
	stored := file{Version: version, Generator: "confrun", Seconds: map[string]float64{}}
	for unit, took := range known {
		stored.Seconds[unit] = math.Ceil(took.Seconds()*10) / 10
	}
	data, err := json.MarshalIndent(stored, "", "  ")
	if err != nil {
		return err
	}
	return files.Replace(path, append(data, '\n'))
}
