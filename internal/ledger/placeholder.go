package ledger

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/confrun/confrun/internal/ledger/table"
)

const (
	maxStatement = 2000 // characters
	maxRef       = 200
)

var (
	issueNumber = regexp.MustCompile(`^[1-9]\d{0,11}$`)
	handle      = regexp.MustCompile(`^@[\pL\d](?:[\pL\d._/-]{0,98}[\pL\d_])?$`)

	placeholderHandle = regexp.MustCompile(
		`(?i)^@(?:.|x+|n+|me|you|maintainers?|(?:(?:your|my|some|github)[-_]?)?(?:handle|name|user|username)|someone|somebody|nobody|owner|reviewer|todo|tbd|unknown|placeholder)$`)
	placeholderText = regexp.MustCompile(
		`(?i)^\W*(?:(?:todo|tbd|tbc|fixme)(?:\W.*)?|x{2,}|n{2,}|n/?a|to do|wip|text|ref|unknown|placeholder|cause|attempted|blocker)\W*$|^<[\w -]*>$`)
)

// Deferral is what defer needs beside grounds.
type Deferral struct {
	Issue   string // with or without the "#"
	SignOff string // with or without the "@"
	Statements
}

func (d Deferral) cell() Cell {
	return Cell{Claim: Deferred, Issue: strings.TrimPrefix(table.Squeeze(d.Issue), "#"), SignOff: withAt(d.SignOff)}
}

func withAt(handle string) string {
	if name := strings.TrimPrefix(table.Squeeze(handle), "@"); name != "" {
		return "@" + name
	}
	return ""
}

// CheckExemption is CheckDeferral for N/A.
func (b *Book) CheckExemption(signOff, reason string) error {
	return errors.Join(b.checkSignature(Cell{Claim: NotApplicable, SignOff: withAt(signOff)}),
		checkStatement("--reason", reason, "why the behaviour does not apply"))
}

// CheckDeferral names all that is missing from a deferral, or only stands in for the real thing.
func (b *Book) CheckDeferral(d Deferral) error {
	return errors.Join(b.checkSignature(d.cell()), d.check())
}

func (b *Book) checkSignature(cell Cell) error {
	var problems []error
	switch {
	case cell.Claim != Deferred:
	case cell.Issue == "":
		problems = append(problems, errors.New("--issue is missing: give the number of the issue that tracks the gap"))
	case !issueNumber.MatchString(cell.Issue):
		problems = append(problems, fmt.Errorf("the issue %s is a placeholder, or no issue number", quoted("#"+cell.Issue)))
	}
	allowed := b.plan.Policy.SignOff
	switch {
	case cell.SignOff == "":
		problems = append(problems, errors.New("--sign-off is missing: give the handle of whoever accepts the gap"))
	case slices.ContainsFunc(allowed, func(name string) bool { return strings.EqualFold(name, cell.SignOff) }):
	case placeholderHandle.MatchString(cell.SignOff) || !handle.MatchString(cell.SignOff):
		problems = append(problems, fmt.Errorf("the sign-off %s is a placeholder, or no handle", quoted(cell.SignOff)))
	case len(allowed) > 0:
		problems = append(problems, fmt.Errorf("%s may not sign off: the config's sign-off lists %s", cell.SignOff, strings.Join(allowed, ", ")))
	}
	return errors.Join(problems...)
}

func (s Statements) check() error {
	return errors.Join(checkStatement("--cause", s.Cause, "the cause, as read from the real error"),
		checkStatement("--attempted", s.Attempted, "what was attempted"), checkStatement("--blocker", s.Blocker, "what still blocks"))
}

func checkStatement(flag, text, asks string) error {
	switch text = table.Squeeze(text); {
	case text == "":
		return fmt.Errorf("%s is missing: say %s", flag, asks)
	case utf8.RuneCountInString(text) > maxStatement:
		return fmt.Errorf("%s is over the limit of %d characters: shorten it, and link to the rest", flag, maxStatement)
	case isPlaceholder(text):
		return fmt.Errorf("%s %s is a placeholder: say %s", flag, quoted(text), asks)
	}
	return nil
}

// CheckRef says why text cannot be a Fixed cell's reference.
func CheckRef(ref string) error {
	switch ref = table.Squeeze(ref); {
	case utf8.RuneCountInString(ref) > maxRef:
		return fmt.Errorf("the reference is over the limit of %d characters", maxRef)
	case isPlaceholder(ref):
		return fmt.Errorf("the reference %s is a placeholder, not the issue or commit of a fix", quoted(ref))
	}
	return nil
}

func isPlaceholder(text string) bool {
	return placeholderText.MatchString(text) ||
		!strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
