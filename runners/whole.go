package runners

import (
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/confrun/confrun/runners/internal/reports"
)

// ReadWholeReport is ReadReport, but also refuses `go test -json` output that is damaged or cut off.
// It takes a file of such output in UTF-16 too, as PowerShell's > writes it.
func ReadWholeReport(path string) ([]Test, error) {
	tests, err := reports.ListWhole(path)
	// XML names its own encoding, so only a file that is refused as it stands is decoded.
	if info, unseen := os.Stat(path); err != nil && unseen == nil && info.Mode().IsRegular() {
		if tests, refused := listDecoded(path); refused == nil {
			return tests, nil
		}
	}
	return tests, err
}

func listDecoded(path string) ([]Test, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded, err := os.CreateTemp("", "confrun-report-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(decoded.Name())
	_, err = io.Copy(decoded, transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err = errors.Join(err, decoded.Close()); err != nil {
		return nil, err
	}
	return reports.ListWhole(decoded.Name())
}
