package sources

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// answer is what a slow toolchain last said. It is a cache, and holds while the Outline of its files stays the same.
type answer struct {
	Question, Tree, Outline string
	Inputs                  []runnerinfo.Input
}

// inputsOf asks the transport's toolchain which code its tests can reach.
func (c *Checkout) inputsOf(transport *plan.Transport) ([]runnerinfo.Input, error) {
	if c.current != nil {
		// Files that are the same in both commits lead to the same answer, and any others make the sources differ.
		at := slices.IndexFunc(c.current.plan.Transports, func(t *plan.Transport) bool { return t.Name == transport.Name })
		return c.current.inputsOf(c.current.plan.Transports[at])
	}
	return c.inputs.Get(transport, func() ([]runnerinfo.Input, error) {
		suite, finder := runners.Suite{Transport: transport, Root: c.plan.Root}, runners.InputsOf(transport)
		question := fmt.Sprintf("%s %q %q %q", transport.Runner, transport.Dir, transport.Packages, transport.Args)
		if finder.Setting != nil {
			question += fmt.Sprintf(" %x", sha256.Sum256([]byte(finder.Setting(suite))))
		}
		cache := filepath.Join(c.store.Cache(transport.Name), "inputs.v2.json")
		var kept answer
		if data, err := os.ReadFile(cache); err == nil && json.Unmarshal(data, &kept) == nil && kept.Question == question && c.stillHolds(transport, kept) {
			return kept.Inputs, nil
		}
		fresh, err := c.ask(suite, finder)
		if fresh.Question = question; err == nil && finder.Outline != nil && c.store.Hashes() != "" {
			data, _ := json.Marshal(fresh) //nolint:errchkjson // only strings and booleans
			_ = files.Replace(cache, data) // without it the toolchain is asked again
		}
		return fresh.Inputs, err
	})
}

func (c *Checkout) stillHolds(transport *plan.Transport, kept answer) bool {
	tree, err := c.reader.read(c.subtracted(transport, kept.Inputs, hints{}))
	return err == nil && (tree.hash == kept.Tree || tree.outline(runners.InputsOf(transport).Outline) == kept.Outline)
}

func (c *Checkout) ask(suite runners.Suite, finder runners.Inputs) (answer, error) {
	const tries = 3
	for range tries {
		began := time.Now()
		ctx, cancel := context.WithTimeout(context.Background(), c.plan.BuildTimeout)
		inputs, err := finder.Find(ctx, suite)
		if cancel(); err != nil {
			return answer{}, err
		}
		tree, err := c.reader.read(c.subtracted(suite.Transport, inputs, hints{}))
		if err != nil {
			return answer{}, err
		}
		found := answer{Inputs: inputs, Tree: tree.hash}
		if finder.Outline != nil {
			found.Outline = tree.outline(finder.Outline)
		}
		if !files.TouchedSince(began, tree.paths()) { // or the toolchain may have seen other files
			return found, nil
		}
	}
	return answer{}, runners.ErrInputsUnknown
}

// outline hashes what outline makes of each file, and where each link leads.
func (t *tree) outline(outline func(name string, read func() []byte) []byte) string {
	sum := sha256.New()
	for _, e := range t.entries {
		var wasRead bool
		part := outline(e.name, func() []byte {
			content, _ := os.ReadFile(e.path) // one that has just gone has none
			wasRead = true
			return content
		})
		if e.isLink() {
			part, wasRead = []byte(e.hash), true
		}
		if wasRead {
			fmt.Fprintf(sum, "%q %d %s", e.name, len(part), part)
		}
	}
	return short(sum.Sum(nil))
}
