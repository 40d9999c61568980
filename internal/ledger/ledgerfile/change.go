package ledgerfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/plan"
)

// Change lets edit work on the Book while no other confrun reads or writes it, and stores the result
// unless edit fails. It reports whether the ledger's text changed.
func Change(ctx context.Context, p *plan.Plan, edit func(*ledger.Book) error) (changed bool, err error) {
	if err := os.MkdirAll(folderOf(p), 0o755); err != nil {
		return false, err
	}
	unlock, err := lock(ctx, folderOf(p), exclusive)
	if err != nil {
		return false, err
	}
	defer unlock()

	old, err := load(p)
	if err != nil {
		return false, err
	}
	book, err := ledger.Open(p, old.text, old.evidence)
	if err != nil {
		return false, err
	}
	if err := errors.Join(edit(book), ctx.Err()); err != nil {
		return false, err
	}
	writes, err := plannedWrites(p, old, book)
	if err != nil {
		return false, err
	}
	if err := replaceInOrder(writes); err != nil {
		return false, fmt.Errorf("cannot write the ledger and its evidence: %w", err)
	}
	return !bytes.Equal(book.Text(), old.text), nil
}

// plannedWrites orders the writes so that the two files agree after each of them.
func plannedWrites(p *plan.Plan, old contents, book *ledger.Book) ([]write, error) {
	text := write{p.Path(p.Ledger), book.Text()}
	evidence := write{p.Path(p.Evidence), withEndingsOf(old.evidence, book.EvidenceFile())}
	textChanged, evidenceChanged := !bytes.Equal(text.data, old.text), !bytes.Equal(evidence.data, old.evidence)

	var writes []write
	if textChanged && evidenceChanged {
		writes = append(writes, write{evidence.path, book.Bridge()})
	}
	if textChanged {
		if err := book.CheckText(); err != nil {
			return nil, err
		}
		writes = append(writes, text)
	}
	if evidenceChanged {
		writes = append(writes, evidence)
	}
	for _, w := range writes {
		if w.path == text.path && len(w.data) > maxLedger {
			return nil, tooLarge(p.Ledger, maxLedger)
		}
		if len(w.data) > maxEvidence {
			return nil, tooLarge(p.Evidence, maxEvidence)
		}
	}
	return writes, nil
}

// withEndingsOf keeps the CRLF that git gives a checkout on Windows.
func withEndingsOf(old, data []byte) []byte {
	if bytes.Contains(old, []byte("\r\n")) {
		return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return data
}
