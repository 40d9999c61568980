package ledger

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
)

// entry is the stored evidence of one cell. One for an Unknown cell remembers the failure for which
// its claim was withdrawn. An entry is never changed: a transition puts another in its place.
type entry struct {
	Row       string `json:"row"`
	Behaviour string `json:"behaviour"`
	Cell      string `json:"cell"`
	Date      string `json:"date"`
	Since     string `json:"since,omitempty"` // when a cell that was deferred again was first deferred
	Inherited bool   `json:"inherited,omitempty"`

	Configuration string `json:"configuration,omitempty"` // transport/configuration
	RanAs         string `json:"ran_as,omitempty"`        // its name in the attempts, if renamed since
	BehaviourWas  string `json:"behaviour_was,omitempty"` // the same for the behaviour

	Ground   verdict.Ground `json:"ground,omitempty"`
	Results  int            `json:"results,omitempty"` // over all attempts, not only those kept
	Failures int            `json:"failures,omitempty"`
	Statements

	Attempts []string `json:"attempts,omitempty"` // digests: any of other cells that it rests on, and then its own, oldest first
	// Seal binds all of the above together. It shows an edit or a move; it is no signature.
	Seal string `json:"seal"`
}

// Statements are what whoever defers a cell has to say, or whoever exempts one: the reason.
type Statements struct {
	Cause     string `json:"cause,omitempty"`
	Attempted string `json:"attempted,omitempty"`
	Blocker   string `json:"blocker,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

// witness is an attempt as the evidence keeps it, once for all the cells that rest on it.
type witness struct {
	record *attempt.Record
	intact bool // it is stored under its own digest
}

func (e *entry) address() table.Address { return table.At(e.Row, e.Behaviour) }

func (e *entry) behaviourInAttempts() string { return cmp.Or(e.BehaviourWas, e.Behaviour) }

func (e entry) sealed() *entry {
	e.Seal = ""
	e.Seal = digest(&e)
	return &e
}

// backs reports whether the entry is for what the cell says. An Unknown cell's note is free text.
func (e *entry) backs(cell Cell) bool {
	if cell.Claim == Unknown {
		cell.Note = ""
	}
	return cell.Claim != Unreadable && table.Key(e.Cell) == table.Key(cell.String())
}

// witnesses gives an entry's attempts, unless it or they are not as confrun wrote them.
func (b *Book) witnesses(e *entry) ([]*attempt.Record, error) {
	if e.sealed().Seal != e.Seal {
		return nil, errors.New("its evidence was edited, or moved from another cell")
	}
	records := make([]*attempt.Record, len(e.Attempts))
	for i, name := range e.Attempts {
		w := b.attempts[name]
		if w == nil || !w.intact {
			return nil, fmt.Errorf("the attempt %s in its evidence was edited or removed", quoted(name))
		}
		records[i] = w.record
	}
	return records, nil
}

func digest(value any) string {
	sum := sha256.Sum256(oneLine(value))
	return hex.EncodeToString(sum[:8])
}

func oneLine(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // entries and records hold nothing that JSON lacks
	return bytes.TrimSpace(out.Bytes())
}
