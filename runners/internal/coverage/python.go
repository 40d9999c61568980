package coverage

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
)

// Python is coverage.py's database. A part is what confrun_coverage.py makes of one.
var Python = driver.Coverage{File: ".coverage", Merge: mergePython}

//go:embed merge_python.py
var pythonMerger string

// mergePython needs only Python's own library, so a job that merges need not install the project.
func mergePython(ctx context.Context, root string, parts []string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "confrun-coverage")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	database := filepath.Join(folder, "database")
	python := exec.CommandContext(ctx, "python3", "-I", "-S", "-c", pythonMerger, database, root)
	python.Stdin = strings.NewReader(strings.Join(parts, "\x00"))
	switch output, err := python.CombinedOutput(); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("it needs python3 on the PATH; no package is needed")
	case err != nil:
		return nil, fmt.Errorf("%s (python3: %w)", logs.Clean(string(bytes.TrimSpace(output)), driver.MaxMessage), err)
	}
	return os.ReadFile(database)
}
