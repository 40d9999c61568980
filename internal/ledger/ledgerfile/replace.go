package ledgerfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

type write struct {
	path string
	data []byte
}

// replaceInOrder replaces files one after another, each in one step. All are staged first, so that a
// full disk changes nothing. The staged names are fixed: the lock keeps other writers out, and the
// next change replaces what a kill left.
func replaceInOrder(writes []write) error {
	staged := make([]string, len(writes))
	defer func() {
		for _, path := range staged {
			_ = os.Remove(path) // gone already, unless something failed
		}
	}()
	for i, w := range writes {
		target := resolve(w.path)
		staged[i] = filepath.Join(filepath.Dir(target), fmt.Sprintf(".%s%d", filepath.Base(target), i))
		if err := stage(staged[i], target, w.data); err != nil {
			return err
		}
	}
	for i, w := range writes {
		if err := os.Rename(staged[i], resolve(w.path)); err != nil {
			return err
		}
		syncFolder(filepath.Dir(staged[i]))
	}
	return nil
}

// stage writes a new file that has the target's mode.
func stage(path, target string, data []byte) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if info, absent := os.Stat(target); absent == nil {
		err = file.Chmod(info.Mode().Perm())
	}
	_, writeErr := file.Write(data)
	return errors.Join(err, writeErr, file.Sync(), file.Close())
}

// syncFolder keeps renames in order across a power cut, on file systems that can.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
