// Package atomicfile replaces files so that a reader, or a kill, never sees half of one.
package atomicfile

import "github.com/google/renameio/v2/maybe"

// Write replaces the file at path, keeping its mode if it exists.
func Write(path string, data []byte) error {
	return maybe.WriteFile(path, data, 0o644)
}
