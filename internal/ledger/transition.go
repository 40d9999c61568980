package ledger

import (
	"errors"
	"fmt"
	"slices"

	"github.com/confrun/confrun/internal/ledger/table"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// The transitions in this file are the only code that writes a claim. An error from one is a refusal
// by the ledger's rules, and leaves the Book as it was.

// Earn writes Pass, or Fixed where there is a ref. A Fixed cell keeps the reference that it has.
func (b *Book) Earn(unit plan.Unit, behaviour string, proof verdict.Proof, ref string, stamp Stamp) error {
	if !proof.Valid() {
		return errors.New("there is no proof")
	}
	if err := b.admit(unit, behaviour, proof.Finding()); err != nil {
		return err
	}
	proof, err := b.WithRemembered(unit, proof.Finding()).Proof()
	if err != nil {
		return fmt.Errorf("with the attempts that the evidence holds for these sources, %w", err)
	}
	if err := b.stillFlaky(unit, proof.Finding()); err != nil {
		return err
	}
	if ref != "" {
		if err := CheckRef(ref); err != nil {
			return err
		}
	}
	return b.commit(unit, earned(b.Cell(unit, behaviour), stamp.Redact(ref)), proof.Finding(), entry{}, stamp)
}

// earned gives what a cell becomes when its behaviour passes.
func earned(old Cell, ref string) Cell {
	switch {
	case old.Claim == Fixed && (ref == "" || CheckRef(old.Ref) == nil):
		return old
	case ref != "":
		return Cell{Claim: Fixed, Ref: table.Squeeze(ref)}
	}
	return Cell{Claim: Pass}
}

// Defer writes Deferred.
func (b *Book) Defer(unit plan.Unit, behaviour string, grounds verdict.Grounds, d Deferral, stamp Stamp) error {
	if !grounds.Valid() {
		return errors.New("there are no grounds")
	}
	f := grounds.Finding()
	if err := errors.Join(b.admit(unit, behaviour, f), b.CheckDeferral(d)); err != nil {
		return err
	}
	if grounds.Ground() == verdict.GroundBlocked {
		if again, _ := b.judgeWithEvidence(unit, f).Grounds(); again.Ground() != verdict.GroundBlocked {
			return errors.New("it is blocked here, but the evidence holds an attempt on these sources that got past `requires`, so it can be run")
		}
	}
	e := entry{Ground: grounds.Ground(), Statements: Statements{Cause: stamp.clean(d.Cause), Attempted: stamp.clean(d.Attempted), Blocker: stamp.clean(d.Blocker)}}
	if old, _ := b.Evidence(unit.Configuration.Row, behaviour); old != nil && b.Cell(unit, behaviour).Claim == Deferred && old.Since != stamp.date() {
		e.Since = old.Since
	}
	return b.commit(unit, d.cell(), f, e, stamp)
}

// Exempt writes N/A.
func (b *Book) Exempt(unit plan.Unit, behaviour string, exemption verdict.Exemption, signOff, reason string, stamp Stamp) error {
	if err := errors.Join(b.MayExempt(unit, behaviour, exemption), b.CheckExemption(signOff, reason)); err != nil {
		return err
	}
	cell, e := Cell{Claim: NotApplicable, SignOff: withAt(signOff)}, entry{Statements: Statements{Reason: stamp.clean(reason)}}
	return b.commit(unit, cell, exemption.Finding(), e, stamp, exemption.Beside()...)
}

// MayExempt says why the ledger would refuse an exemption, whoever signed it.
func (b *Book) MayExempt(unit plan.Unit, behaviour string, exemption verdict.Exemption) error {
	switch {
	case !exemption.Valid():
		return errors.New("there is no exemption")
	case b.judgeWithEvidence(unit, exemption.Finding()).Results > 0:
		return errors.New("the evidence holds an attempt on these sources in which it ran, so it applies")
	}
	return b.admit(unit, behaviour, exemption.Finding())
}

// Withdraw turns a Pass or Fixed that now fails into Unknown. The evidence keeps the failure.
func (b *Book) Withdraw(unit plan.Unit, behaviour string, grounds verdict.Grounds, stamp Stamp) error {
	switch {
	case !grounds.Valid() || grounds.Ground() == verdict.GroundBlocked:
		return errors.New("there is no failure")
	case !b.Cell(unit, behaviour).Passes():
		return errors.New("there is no Pass to withdraw")
	}
	if err := b.admit(unit, behaviour, grounds.Finding()); err != nil {
		return err
	}
	return b.commit(unit, Cell{}, grounds.Finding(), entry{Ground: grounds.Ground()}, stamp)
}

// admit checks what every transition needs.
func (b *Book) admit(unit plan.Unit, behaviour string, f verdict.Finding) error {
	if f.Unit != unit.ID || f.Behaviour != behaviour {
		return fmt.Errorf("the finding is for %s of %s, which is another cell", f.Behaviour, f.Unit)
	}
	if cell := b.Cell(unit, behaviour); cell.Claim == Unreadable && cell.Note != "" {
		return fmt.Errorf("its cell reads %s, which would be lost; make it Unknown first", quoted(cell.Note))
	}
	return b.outranks(unit, f)
}

// commit writes a cell and its evidence, provided that an audit would accept them. The attempts
// beside are those of other cells on which it rests.
func (b *Book) commit(unit plan.Unit, cell Cell, f verdict.Finding, draft entry, stamp Stamp, beside ...*attempt.Record) error {
	if parseCell(table.Plain(table.Escape(cell.String()))) != cell {
		return fmt.Errorf("%s would not read back as it was written", quoted(cell.String()))
	}
	draft.Row, draft.Behaviour, draft.Cell = unit.Configuration.Row, f.Behaviour, cell.String()
	draft.Configuration, draft.Date = ConfigurationID(unit), stamp.date()
	draft.Results, draft.Failures = f.Results, f.Failures

	var records []*attempt.Record
	own := choose(f, b.plan.Policy.PassAfter)
	beside = slices.DeleteFunc(slices.Clone(beside), func(r *attempt.Record) bool { return slices.Contains(own, r) })
	for _, r := range append(beside, own...) {
		records = append(records, cut(r, stamp.Redact))
	}
	if _, err := b.judgeAgain(&draft, cell, records); err != nil {
		return err
	}
	for _, r := range records {
		name := digest(r)
		b.attempts[name] = &witness{record: r, intact: true}
		draft.Attempts = append(draft.Attempts, name)
	}
	b.entries[draft.address()] = draft.sealed()
	if b.table == nil {
		b.table = b.copyOfTable()
	}
	put(b.table, draft.Row, draft.Behaviour, cell)
	return nil
}
