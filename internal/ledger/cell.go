// Package ledger is the Markdown matrix of claims and the evidence behind them. It is pure: bytes in,
// bytes out. A cell changes only through a transition that takes a verdict.Proof, Grounds or Exemption.
package ledger

import (
	"fmt"
	"regexp"
)

// Claim is the kind of thing that a cell says. The zero value is Unknown.
type Claim int

// The kinds of cell.
const (
	Unknown Claim = iota
	Pass
	Fixed
	Deferred
	NotApplicable
	// Unreadable is a cell whose text is none of the others. It claims nothing, and fails an audit.
	Unreadable
)

func (c Claim) String() string {
	return [...]string{"Unknown", "Pass", "Fixed", "Deferred", "N/A", "Unreadable"}[c]
}

// Cell is what the ledger claims of one behaviour in one configuration.
type Cell struct {
	Claim   Claim
	Note    string // Unknown, and N/A as people type it: what follows in brackets. Unreadable: the whole text
	Ref     string // Fixed
	Issue   string // Deferred; without the "#"
	SignOff string // Deferred and N/A; with the "@"
}

const cellForms = "Unknown, Pass, Fixed (ref), Deferred -> #N (sign-off: @handle) or N/A (sign-off: @handle)"

var (
	unknownCell  = regexp.MustCompile(`(?i)^unknown(?: ?\( ?(.*?) ?\)| ?\[ ?(.*?) ?\])?$`)
	passCell     = regexp.MustCompile(`(?i)^pass$`)
	fixedCell    = regexp.MustCompile(`(?i)^fixed ?\( ?([^ ].*?) ?\)$`)
	deferredCell = regexp.MustCompile(`(?i)^deferred ?(?:[-–—]>|→) ?#([^ ()]+) ?\( ?sign[-‑– ]?off ?: ?(@[^ ()]+) ?\)$`)
	exemptCell   = regexp.MustCompile(`(?i)^(?:n ?/ ?a|n\.? ?a\.?|not applicable)(?: ?\( ?(?:sign[-‑– ]?off ?: ?(@[^ ()]+)|(.*?)) ?\)| ?\[ ?(.*?) ?\])?$`)
)

// parseCell reads a cell's plain text.
func parseCell(text string) Cell {
	switch {
	case text == "Unknown":
		return Cell{}
	case text == "Pass" || passCell.MatchString(text):
		return Cell{Claim: Pass}
	}
	if m := unknownCell.FindStringSubmatch(text); m != nil {
		return Cell{Note: m[1] + m[2]}
	}
	if m := fixedCell.FindStringSubmatch(text); m != nil {
		return Cell{Claim: Fixed, Ref: m[1]}
	}
	if m := deferredCell.FindStringSubmatch(text); m != nil {
		return Cell{Claim: Deferred, Issue: m[1], SignOff: m[2]}
	}
	if m := exemptCell.FindStringSubmatch(text); m != nil {
		return Cell{Claim: NotApplicable, SignOff: m[1], Note: m[2] + m[3]}
	}
	return Cell{Claim: Unreadable, Note: text}
}

// String gives the cell as plain text, spelled as the ledger spells it.
func (c Cell) String() string {
	switch {
	case c.Claim == Fixed:
		return fmt.Sprintf("Fixed (%s)", c.Ref)
	case c.Claim == Deferred:
		return fmt.Sprintf("Deferred -> #%s (sign-off: %s)", c.Issue, c.SignOff)
	case c.Claim == Unreadable:
		return c.Note
	case c.SignOff != "":
		return fmt.Sprintf("%s (sign-off: %s)", c.Claim, c.SignOff)
	case c.Note != "":
		return fmt.Sprintf("%s (%s)", c.Claim, c.Note)
	}
	return c.Claim.String()
}

// Passes reports whether the cell claims that the behaviour holds.
func (c Cell) Passes() bool { return c.Claim == Pass || c.Claim == Fixed }

// excuses reports whether the cell says that the behaviour is not expected to pass.
func (c Cell) excuses() bool { return c.Claim == Deferred || c.Claim == NotApplicable }

// Claims reports whether the cell says anything that needs evidence.
func (c Cell) Claims() bool { return c.Passes() || c.excuses() }
