// Package ledgerfile keeps a ledger and its evidence on disk: the lock, and changes that happen to both
// files or to neither.
package ledgerfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/confrun/confrun/internal/ledger"
	"github.com/confrun/confrun/plan"
)

const (
	mebibyte    = 1 << 20
	maxLedger   = 8 * mebibyte
	maxEvidence = 64 * mebibyte
)

// Read gives the ledger and its evidence as they are at one moment. Where there are no such files,
// the Book is empty. An error in their content is a *plan.Error.
func Read(p *plan.Plan) (*ledger.Book, error) {
	unlock, err := lock(context.Background(), folderOf(p), shared)
	if errors.Is(err, fs.ErrNotExist) {
		return ledger.Open(p, nil, nil)
	}
	if err != nil {
		return nil, err
	}
	files, err := load(p)
	unlock()
	if err != nil {
		return nil, err
	}
	return ledger.Open(p, files.text, files.evidence)
}

// contents holds both files; nil for one that is absent.
type contents struct{ text, evidence []byte }

func load(p *plan.Plan) (files contents, err error) {
	if files.text, err = readAtMost(p, p.Ledger, maxLedger); err != nil {
		return files, err
	}
	files.evidence, err = readAtMost(p, p.Evidence, maxEvidence)
	return files, err
}

func readAtMost(p *plan.Plan, name string, limit int) ([]byte, error) {
	info, err := os.Stat(p.Path(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &plan.Error{File: name, Line: 1, Message: "this is not a regular file; set `ledger` to the Markdown file's path"}
	case info.Size() > int64(limit):
		return nil, tooLarge(name, limit)
	}
	return os.ReadFile(p.Path(name))
}

func tooLarge(name string, limit int) error {
	return &plan.Error{File: name, Line: 1, Message: fmt.Sprintf("this file is over the limit of %d MiB; split the ledger between configs", limit/mebibyte)}
}
