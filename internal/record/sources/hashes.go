package sources

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"

	"github.com/confrun/confrun/internal/record/store"
	"github.com/confrun/confrun/internal/sys/files"
)

// knownHash saves reading a file again while its stamp stays the same. These are only a cache: one that cannot be
// read or written costs time.
type knownHash struct {
	Name, Hash string
	Stamp      stamp
}

// hashesPath gives "" where nothing is kept.
func (r *Reader) hashesPath(id string) string {
	if r.Hashes == nil || r.Hashes() == "" {
		return ""
	}
	return filepath.Join(r.Hashes(), store.Slug(id)+".v1")
}

func (r *Reader) loadHashes(id string) (known []knownHash) {
	data, _ := os.ReadFile(r.hashesPath(id))
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&known) != nil {
		return nil
	}
	return known
}

func (r *Reader) saveHashes(id string, known []knownHash) {
	var data bytes.Buffer
	if r.hashesPath(id) != "" && gob.NewEncoder(&data).Encode(known) == nil {
		_ = files.Replace(r.hashesPath(id), data.Bytes())
	}
}
