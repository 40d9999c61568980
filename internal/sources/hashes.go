package sources

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/confrun/confrun/internal/sys/files"
)

// hashCache saves reading a file again while its stamp stays the same. One that cannot be read or written costs only time.
type hashCache struct {
	folder func() string // nil, or giving "", where nothing is kept

	load  sync.Once
	name  string // of its file
	known map[string]sighting

	mu      sync.Mutex
	fresh   map[string]sighting
	unsaved bool
}

func (c *hashCache) path() string {
	if c.folder == nil || c.folder() == "" {
		return ""
	}
	return filepath.Join(c.folder(), c.name)
}

func (c *hashCache) get(r *repository, name string) sighting {
	c.load.Do(func() {
		c.name, c.fresh = fmt.Sprintf("files.%t.%t.%t.v2", r.crlf, r.alwaysCRLF, r.lacksModes), map[string]sighting{}
		data, _ := os.ReadFile(c.path())
		if gob.NewDecoder(bytes.NewReader(data)).Decode(&c.known) != nil {
			c.known = nil
		}
	})
	return c.known[name]
}

func (c *hashCache) put(name string, seen sighting) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fresh[name], c.unsaved = seen, true
}

func (c *hashCache) save() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.unsaved || c.path() == "" {
		return
	}
	all := maps.Clone(c.fresh)
	for name, seen := range c.known {
		if _, replaced := all[name]; !replaced {
			all[name] = seen
		}
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(all) == nil {
		c.unsaved = files.ReplaceLightly(c.path(), data.Bytes()) != nil
	}
}
