package ledger

import (
	"errors"
	"fmt"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// Newest gives the newest attempt that ran a behaviour, on any sources, or nil.
type Newest func(unit plan.Unit, behaviour string) *attempt.Record

// Adopt takes over every claim as inherited, and counts them. It changes no cell. If any claim is
// refused, none is adopted, since there is no second time.
func (b *Book) Adopt(newest Newest, stamp Stamp) (adopted int, refused []Problem) {
	switch {
	case b.hasEvidence:
		return 0, []Problem{{File: b.plan.Evidence, Message: "this evidence file exists, and a ledger is adopted only once; earn its claims with exec and record"}}
	case b.table == nil:
		return 0, []Problem{b.noTable()}
	}
	entries := map[table.Address]*entry{}
	b.eachCell(func(at place, cell Cell) {
		if err := b.vetInherited(at.row, at.behaviour, cell, newest); err != nil {
			refused = append(refused, b.problemAt(at, Failure, err.Error()))
		}
		if cell.Claims() {
			e := entry{Row: at.row, Behaviour: at.behaviour, Cell: cell.String(), Date: stamp.date(), Inherited: true}
			entries[e.address()] = e.sealed()
		}
	})
	if refused != nil {
		return 0, refused
	}
	b.entries, b.hasEvidence = entries, true
	return len(entries), nil
}

// MissedAdoption counts the claims that are left without evidence by a change that starts the
// evidence file, after which Adopt refuses.
func (b *Book) MissedAdoption() (claims int) {
	if b.hasEvidence || len(b.entries) == 0 {
		return 0
	}
	b.eachCell(func(at place, cell Cell) {
		if cell.Claims() && b.entries[table.At(at.row, at.behaviour)] == nil {
			claims++
		}
	})
	return claims
}

func (b *Book) vetInherited(row, behaviour string, cell Cell, newest Newest) error {
	if b.behaviours[table.Key(behaviour)] == "" {
		return nil
	}
	if err := b.checkCell(row, cell); err != nil {
		return err
	}
	unit, configured := b.unitAt(row, behaviour)
	if !configured || !cell.Claims() {
		return nil
	}
	r := newest(unit, b.behaviours[table.Key(behaviour)])
	if r == nil {
		return nil
	}
	switch cause, detail := verdict.Ending(r); {
	case cause != "":
		return fmt.Errorf("it reads %s, and its newest attempt is no result (%s): %s; run it again, or make it Unknown", cell.Claim, cause, detail)
	case cell.Claim != NotApplicable:
	case failedIn(r, b.behaviours[table.Key(behaviour)]):
		return errors.New("it reads N/A, and failed on the sources that it last ran on; a failure is never N/A, so make it Unknown and defer it")
	case !b.passedAny(row, newest):
		return errors.New("it reads N/A, and nothing in its row passed when it ran, so the broker may be down; run the whole row, or make it Unknown")
	}
	return nil
}

func (b *Book) passedAny(row string, newest Newest) bool {
	for key, unit := range b.configurations[table.Key(row)].units {
		if r := newest(unit, b.behaviours[key]); r != nil && verdict.Observe(r, b.behaviours[key]).Kind == verdict.Passed {
			return true
		}
	}
	return false
}

// checkCell finds what is wrong with a cell whatever its evidence.
func (b *Book) checkCell(row string, cell Cell) error {
	switch {
	case cell.Claim == Unreadable && cell.Note == "":
		return errors.New("the cell is empty; write Unknown")
	case cell.Claim == Unreadable:
		return fmt.Errorf("%s is unreadable; a cell is %s", quoted(cell.Note), cellForms)
	case cell.Passes() && b.isUndeclared(row):
		return fmt.Errorf("it reads %s, and a row that is not yet declared has no suite: it can be only Unknown, Deferred or N/A", cell.Claim)
	}
	return nil
}

func (b *Book) unitAt(row, behaviour string) (plan.Unit, bool) {
	c := b.configurations[table.Key(row)]
	if c == nil {
		return plan.Unit{}, false
	}
	unit, found := c.units[table.Key(behaviour)]
	return unit, found
}
