package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/decode"
	"github.com/confrun/confrun/plan"
)

const evidenceVersion = 1

type evidenceFile struct {
	Version int      `json:"version"`
	Claims  []*entry `json:"claims"`
	// Next is there only in the midst of a change: see Bridge.
	Next     []*entry                   `json:"next"`
	Attempts map[string]*attempt.Record `json:"attempts"`
}

func (b *Book) readEvidence(data []byte) error {
	text, err := io.ReadAll(decode.Text(bytes.NewReader(data)))
	if err != nil {
		return b.evidenceError(0, err.Error())
	}
	file, err := b.decodeEvidence(text)
	if err != nil {
		return err
	}
	if slices.Contains(file.Claims, nil) || slices.Contains(file.Next, nil) || slices.Contains(slices.Collect(maps.Values(file.Attempts)), nil) {
		return b.evidenceError(0, "it holds a null")
	}
	b.opened = file.Claims
	if file.Next != nil && b.agreement(file.Next) > b.agreement(file.Claims) {
		b.opened = file.Next
	}
	for _, e := range b.opened {
		if b.entries[e.address()] != nil {
			return b.evidenceError(0, fmt.Sprintf("it has two entries for %s %s", quoted(e.Row), quoted(e.Behaviour)))
		}
		b.entries[e.address()] = e
	}
	for name, record := range file.Attempts {
		b.attempts[name] = &witness{record, digest(record) == name}
	}
	return nil
}

func (b *Book) decodeEvidence(data []byte) (*evidenceFile, error) {
	var file evidenceFile
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	// The decoder reads on past a field that it does not know, so a newer file still gives its version.
	err := decoder.Decode(&file)
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	var syntax *json.SyntaxError
	switch {
	case file.Version > evidenceVersion:
		return nil, &plan.Error{File: b.plan.Evidence, Line: 1, Message: fmt.Sprintf(
			"the evidence has version %d, and this confrun knows version %d; upgrade confrun", file.Version, evidenceVersion)}
	case errors.As(err, &syntax):
		return nil, b.evidenceError(lineAt(syntax.Offset), err.Error())
	case err != nil:
		return nil, b.evidenceError(0, err.Error())
	case len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return nil, b.evidenceError(lineAt(decoder.InputOffset()), "text follows its end")
	case file.Version != evidenceVersion:
		return nil, b.evidenceError(0, "it has no version")
	}
	return &file, nil
}

// HasClaimsFor reports whether an evidence file speaks of any of the plan's rows.
func HasClaimsFor(p *plan.Plan, evidence []byte) bool {
	b, err := Open(p, nil, evidence)
	return err == nil && slices.ContainsFunc(b.opened, func(e *entry) bool { return b.configurations[table.Key(e.Row)] != nil })
}

func (b *Book) evidenceError(line int, problem string) error {
	return &plan.Error{File: b.plan.Evidence, Line: max(line, 1),
		Message: "the evidence cannot be read: " + table.Squeeze(problem) + "; restore it from git"}
}

// agreement counts the claims that the entries back, less the entries that their cells contradict.
func (b *Book) agreement(entries []*entry) int {
	score := 0
	for _, e := range entries {
		switch cell, found := b.cellAt(e.address()); {
		case !found || !e.backs(cell):
			score--
		case cell.Claims():
			score++
		}
	}
	return score
}

// EvidenceFile gives the evidence as it now stands, one claim or attempt to a line. It is nil if there
// was no file and there is nothing to keep.
func (b *Book) EvidenceFile() []byte {
	if !b.hasEvidence && len(b.entries) == 0 {
		return nil
	}
	return b.encodeEvidence(slices.Collect(maps.Values(b.entries)), nil)
}

// Bridge gives evidence that suits both the ledger as it was read and as it now reads: a reader takes
// the list of claims that agrees with the ledger it finds. Writing the bridge, then the ledger, then
// the evidence, makes the ledger's replacement the one moment at which both change.
func (b *Book) Bridge() []byte {
	return b.encodeEvidence(slices.Clone(b.opened), slices.AppendSeq([]*entry{}, maps.Values(b.entries)))
}

func (b *Book) encodeEvidence(claims, next []*entry) []byte {
	used := map[string]*witness{}
	lines := func(entries []*entry) string {
		slices.SortFunc(entries, func(x, y *entry) int {
			return cmp.Or(cmp.Compare(x.Row, y.Row), cmp.Compare(x.Behaviour, y.Behaviour))
		})
		items := make([]string, len(entries))
		for i, e := range entries {
			items[i] = string(oneLine(e))
			for _, name := range e.Attempts {
				if w := b.attempts[name]; w != nil {
					used[name] = w
				}
			}
		}
		return indented(items)
	}

	var out bytes.Buffer
	fmt.Fprintf(&out, "{\n  \"version\": %d,\n  \"claims\": [%s],\n", evidenceVersion, lines(claims))
	if next != nil {
		fmt.Fprintf(&out, "  \"next\": [%s],\n", lines(next))
	}
	names := slices.SortedFunc(maps.Keys(used), func(x, y string) int {
		r, s := used[x].record, used[y].record
		return cmp.Or(cmp.Compare(r.Unit, s.Unit), cmp.Compare(r.ID, s.ID), cmp.Compare(x, y))
	})
	for i, name := range names {
		names[i] = fmt.Sprintf("%s: %s", oneLine(name), oneLine(used[name].record))
	}
	fmt.Fprintf(&out, "  \"attempts\": {%s}\n}\n", indented(names))
	return out.Bytes()
}

func indented(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "\n    " + strings.Join(items, ",\n    ") + "\n  "
}
