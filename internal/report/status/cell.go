package status

import (
	"fmt"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Why is the reason that a cell is Unknown.
type Why string

// The reasons.
const (
	NeverRun   Why = "never run"
	Failing    Why = "failing"
	Flaky      Why = "flaky"
	TimedOut   Why = "timed out"
	Blocked    Why = "blocked"
	NoResult   Why = "no result" // Cause says which other kind
	Stale      Why = "stale"     // it has run, but on other sources
	Unrecorded Why = "not recorded"
	Undeclared Why = "not yet declared"
)

// Cell is one claim beside one finding. Its strings hold users' text, unescaped.
type Cell struct {
	Behaviour string `json:"behaviour"`
	Unit      string `json:"unit,omitempty"`

	Claimed  ledger.Cell      `json:"-"`
	Claim    string           `json:"claim"` // Unknown, Pass, Fixed, Deferred, N/A or Unreadable
	Text     string           `json:"text"`  // the whole cell
	Evidence *ledger.Evidence `json:"evidence,omitempty"`
	Problem  string           `json:"problem,omitempty"` // why the evidence does not back the cell

	Inherited bool   `json:"inherited,omitempty"`
	Emulator  bool   `json:"emulator,omitempty"` // the claim rests on an emulator
	Stale     bool   `json:"stale,omitempty"`    // the claim's evidence is from other sources
	Changed   string `json:"changed,omitempty"`  // what has changed since that evidence
	Proved    bool   `json:"proved,omitempty"`   // its tests killed a mutant

	Finding  string `json:"finding"` // passed, failed, flaky or unproven
	Cause    string `json:"cause,omitempty"`
	Detail   string `json:"detail,omitempty"` // the real error, or the cause in a sentence
	Results  int    `json:"results,omitempty"`
	Failures int    `json:"failures,omitempty"`
	Standing string `json:"standing,omitempty"` // of a Deferred or N/A cell; see ledger.Standing
	// Contradicted says that the finding is at odds with the claim.
	Contradicted bool `json:"contradicted,omitempty"`
	Why          Why  `json:"why,omitempty"` // of an Unknown cell

	contradiction string
}

func claimedCell(book *ledger.Book, row, behaviour string) *Cell {
	claimed := book.CellAt(row, behaviour)
	cell := &Cell{Behaviour: behaviour, Claimed: claimed, Claim: claimed.Claim.String(), Text: claimed.String()}
	var err error
	if cell.Evidence, err = book.Evidence(row, behaviour); err != nil {
		cell.Problem = err.Error()
	}
	if cell.Evidence != nil && claimed.Claims() {
		cell.Inherited, cell.Emulator = cell.Evidence.Inherited, cell.Evidence.Emulator
	}
	return cell
}

func undeclaredCell(book *ledger.Book, row, behaviour string) *Cell {
	cell := claimedCell(book, row, behaviour)
	cell.Finding, cell.Cause = verdict.Unproven.String(), string(verdict.NotRun)
	if cell.Claimed.Claim == ledger.Unknown {
		cell.Why = Undeclared
	}
	return cell
}

func judgedCell(p *project.Project, book *ledger.Book, unit plan.Unit, f verdict.Finding) *Cell {
	cell := claimedCell(book, unit.Configuration.Row, f.Behaviour)
	cell.Unit, cell.Finding, cell.Cause, cell.Detail = unit.ID, f.Kind.String(), string(f.Cause), f.Detail
	cell.Results, cell.Failures = f.Results, f.Failures
	if failure := book.TellingError(unit, f); failure != nil {
		cell.Detail = failure.String()
	}
	cell.Proved = f.Kind == verdict.Passed && p.Proved(unit, f.Behaviour)
	if err := book.Contradiction(unit, f); err != nil {
		cell.Contradicted, cell.contradiction = true, p.Redact(err.Error())
	}
	if standing := book.Standing(unit, f); standing != ledger.NotDeferred {
		cell.Standing = standing.String()
	}
	stale := cell.Evidence != nil && cell.Evidence.IsStale(p.CurrentSources(unit))
	if cell.Stale = stale && cell.Claimed.Claims(); cell.Stale {
		cell.Changed = p.ChangeSince(unit, cell.Evidence.Sources, cell.Evidence.Stack, cell.Evidence.Commit)
	}
	if cell.Claimed.Claim == ledger.Unknown {
		cell.explain(p, unit, book.WithRemembered(unit, f), stale)
	}
	cell.Detail = p.Redact(cell.Detail)
	return cell
}

// explain says why an Unknown cell is unknown.
func (c *Cell) explain(p *project.Project, unit plan.Unit, f verdict.Finding, staleEvidence bool) {
	switch {
	case f.Cause == verdict.Edited:
		c.Why = Stale
	case f.Kind == verdict.Passed:
		c.Why = Unrecorded
		if _, err := f.Proof(); err != nil {
			c.Detail = err.Error()
		}
	case f.Kind == verdict.Failed:
		c.Why = Failing
	case f.Kind == verdict.Flaky:
		c.Why, c.Detail = Flaky, fmt.Sprintf("failed %d of %d: %v", f.Failures, f.Results, f.Failure)
	case f.Cause == verdict.TimedOut:
		c.Why = TimedOut
	case f.Cause == verdict.Blocked:
		c.Why = Blocked
	case f.Cause != verdict.NotRun:
		c.Why = NoResult
	case c.Evidence != nil:
		c.Why, c.Detail = Failing, fmt.Sprintf("as of %s: %s", c.Evidence.Date, c.Evidence.Error)
		if staleEvidence {
			c.Why = Stale
		}
	default:
		c.Why = NeverRun
		if change := p.Stale(unit); change != "" {
			c.Why, c.Detail = Stale, change
		}
	}
}
