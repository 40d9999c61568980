package sources

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
)

// file is one file of a working tree, as it was when it was first looked at.
type file struct {
	path string
	name string // from the config's folder

	looked sync.Once
	seen   sighting
	err    error
}

// sighting is a file's content at one moment. The hash is "" for what is no source: a file that is gone, a socket, a pipe,
// or one of confrun's own.
type sighting struct {
	Hash  string
	Stamp stamp
	Hints hints
	// recent says that the file was so new that a second write could fall in the same tick of the file system's clock.
	recent bool
}

// linkMark starts the hash of a link to anything but a plain file.
const linkMark = "link "

// stamp changes whenever a file is written, replaced or moved, even if it is then put back.
type stamp struct {
	Size, Modified, Touched int64
	Inode                   uint64
}

// inspect gives what is at the end of a path, or nil, and a stamp that also covers a link at the path itself.
func inspect(path string) (fs.FileInfo, stamp, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, stamp{}, nil
	} else if err != nil {
		return nil, stamp{}, err
	}
	own, _ := files.Touched(info)
	if info.Mode()&fs.ModeSymlink != 0 && files.IsRegular(path) {
		if info, err = os.Stat(path); err != nil {
			return nil, stamp{}, err
		}
	}
	touched, inode := files.Touched(info)
	return info, stamp{info.Size(), info.ModTime().UnixNano(), max(own.UnixNano(), touched.UnixNano()), inode}, nil
}

func (s stamp) isRecent() bool {
	tick := 20 * time.Millisecond
	if s.Touched%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, s.Touched)) < tick
}

// look fills in what the file holds. It opens the file only if its stamp is new.
func (r *reader) look(f *file) error {
	f.looked.Do(func() { f.seen, f.err = r.sight(f) })
	return f.err
}

func (r *reader) sight(f *file) (sighting, error) {
	info, stamp, err := inspect(f.path)
	now := sighting{Stamp: stamp, recent: stamp.isRecent()}
	switch {
	case info == nil || r.isOutput(f.path, info):
		return now, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(f.path)
		now.Hash = linkMark + target
		return now, err
	case !info.Mode().IsRegular():
		return now, nil
	}
	if known := r.hashes.get(r.repository(), f.name); known.Stamp == stamp {
		return known, nil
	}
	if now.Hash, now.Hints, err = r.hash(f.path, info); err == nil && !now.recent {
		r.hashes.put(f.name, now)
	}
	return now, err
}

func (r *reader) hash(path string, info fs.FileInfo) (string, hints, error) {
	const readAtOnce = 1 << 20
	sum := sha256.New()
	if info.Mode()&0o100 != 0 && r.repository().isExecutable(path) {
		sum.Write([]byte("executable\x00"))
	}
	opened, err := os.Open(path)
	if err != nil {
		return "", hints{}, err
	}
	defer opened.Close()
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(opened, readAtOnce)); err != nil || isOwnReport(path, buffer.Bytes()) {
		return "", hints{}, err
	}
	found := hintsIn(path, buffer.Bytes())
	if isMarkdown(path) && bytes.Contains(buffer.Bytes(), []byte(MatrixStart)) || bytes.Contains(buffer.Bytes(), []byte("\r\n")) && r.repository().hasCRLFOnlyHere(path) {
		content, err := r.content(path)
		if content == nil {
			return "", found, err
		}
		sum.Write(content)
		return short(sum.Sum(nil)), found, err
	}
	if sum.Write(buffer.Bytes()); buffer.Len() == readAtOnce {
		_, err = io.Copy(sum, opened)
	}
	return short(sum.Sum(nil)), found, err
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// content gives a whole file as any checkout of its commit would count it, or nil if none of it counts.
func (r *reader) content(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if r.repository().hasCRLFOnlyHere(path) {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	return withoutMatrix(path, content), err
}

func short(sum []byte) string { return hex.EncodeToString(sum[:10]) }
