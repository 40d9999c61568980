package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
)

// Evidence is what backs a cell, once it has been judged again. An inherited claim has only a date.
type Evidence struct {
	Date      string `json:"date"`  // when it was written, as 2006-01-02
	Since     string `json:"since"` // when the cell was first deferred; otherwise Date
	Inherited bool   `json:"inherited,omitempty"`

	Ground   verdict.Ground `json:"ground,omitempty"`
	Results  int            `json:"results,omitempty"`
	Failures int            `json:"failures,omitempty"`
	Statements
	Error         string `json:"error,omitempty"`          // the real error, or what blocked it
	Skip          string `json:"skip,omitempty"`           // for N/A: what its test said when it skipped, or that it has none
	SkippedItself bool   `json:"skipped_itself,omitempty"` // for N/A: it has a test
	Timeout       string `json:"timeout,omitempty"`        // an earlier timeout in which it was open or failing

	Sources   string            `json:"sources,omitempty"`
	Commit    string            `json:"commit,omitempty"`
	Stack     string            `json:"stack,omitempty"`
	Emulator  bool              `json:"emulator,omitempty"`
	Toolchain string            `json:"toolchain,omitempty"`
	Images    map[string]string `json:"images,omitempty"`
}

// errNoEvidence is the error for a claim that has no evidence at all.
var errNoEvidence = errors.New("it has no evidence")

// Evidence judges a cell's evidence again, and gives it if it earns what the cell says. It gives nil
// and no error for a cell that claims nothing and has none.
func (b *Book) Evidence(row, behaviour string) (*Evidence, error) {
	at := table.At(row, behaviour)
	cell, _ := b.cellAt(at)
	return b.verify(b.entries[at], cell)
}

func (b *Book) verify(e *entry, cell Cell) (*Evidence, error) {
	switch {
	case e == nil && cell.Claims():
		return nil, errNoEvidence
	case e == nil:
		return nil, nil
	}
	records, err := b.witnesses(e)
	switch {
	case err != nil:
		return nil, err
	case !e.backs(cell):
		return nil, fmt.Errorf("its evidence is for %s, so the cell was edited by hand", quoted(e.Cell))
	}
	evidence := &Evidence{
		Date: e.Date, Since: cmp.Or(e.Since, e.Date), Inherited: e.Inherited,
		Ground: e.Ground, Results: e.Results, Failures: e.Failures, Statements: e.Statements,
	}
	if e.Inherited {
		return evidence, nil
	}
	f, err := b.judgeAgain(e, cell, records)
	if err != nil {
		return nil, err
	}
	stack := f.Newest.Stack
	evidence.Sources, evidence.Commit, evidence.Stack, evidence.Emulator = f.Sources, f.Newest.Commit, stack.Name, stack.Emulator
	if f.Newest.ReachedTests { // a blocked attempt only names what it would have run on
		evidence.Toolchain, evidence.Images = f.Newest.Toolchain, stack.Images
	}
	evidence.Error = f.Detail
	if f.Failure != nil {
		evidence.Error = f.Failure.String()
	}
	if cell.Claim == NotApplicable {
		evidence.Skip, evidence.SkippedItself, evidence.Error = f.Detail, f.Skip() != nil, ""
	}
	if f.Timeout != nil {
		evidence.Timeout = f.Timeout.Faults.TimedOut
	}
	return evidence, nil
}

// judgeAgain believes nothing that the entry says of its attempts: it asks the judge, under the
// config's rules as they are now.
func (b *Book) judgeAgain(e *entry, cell Cell, records []*attempt.Record) (verdict.Finding, error) {
	if len(records) == 0 {
		return verdict.Finding{}, errors.New("its evidence holds no attempt")
	}
	newest := records[len(records)-1]
	if !strings.HasPrefix(newest.Unit, cmp.Or(e.RanAs, e.Configuration)+"/") {
		return verdict.Finding{}, fmt.Errorf("its evidence is from the unit %s", quoted(newest.Unit))
	}
	if c := b.configurations[table.Key(e.Row)]; c != nil && c.id != e.Configuration {
		return verdict.Finding{}, fmt.Errorf("its evidence is from %s, and the row is now that of %s; after a renaming, use `confrun ledger rename-row`",
			quoted(e.Configuration), c.id)
	}

	f := verdict.Judge(verdict.Subject{Unit: newest.Unit, Behaviour: e.behaviourInAttempts(), Sources: newest.Sources}, records, verdict.RulesOf(b.plan))
	if cell.Passes() {
		if _, err := f.Proof(); err != nil {
			return f, fmt.Errorf("its evidence earns no Pass: %w", err)
		}
		return f, nil
	}
	if cell.Claim == NotApplicable {
		if _, err := f.Exemption(verdict.Surroundings{Attempts: records}); err != nil {
			return f, fmt.Errorf("its evidence earns no N/A: %w", err)
		}
		return f, b.CheckExemption(cell.SignOff, e.Reason)
	}
	grounds, err := f.Grounds()
	switch {
	case err != nil:
		return f, fmt.Errorf("its evidence gives no grounds: %w", err)
	// Older evidence may show a flake by a pass during which a source was edited.
	case grounds.Ground() != e.Ground && !slices.ContainsFunc(records, func(r *attempt.Record) bool { return r.Edited != "" }):
		return f, fmt.Errorf("its evidence shows it %s, not %s", grounds.Ground(), quoted(string(e.Ground)))
	case cell.Claim == Deferred:
		return f, errors.Join(b.checkSignature(cell), e.check())
	}
	return f, nil
}

// isFor reports whether the evidence is from the sources, the image and the toolchain of a finding.
func (e *Evidence) isFor(f verdict.Finding) bool {
	return e.Sources == f.Sources && (f.Newest == nil || !f.Newest.Setting().Differs(attempt.Setting{Toolchain: e.Toolchain, Images: e.Images}))
}

// IsStale reports whether the evidence is from other sources than the given ones.
func (e *Evidence) IsStale(current []string) bool {
	return !e.Inherited && !slices.Contains(current, e.Sources)
}
