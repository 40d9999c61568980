package sources

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/confrun/confrun/internal/sys/files"
)

// file is a file's content at one moment. The hash is "" for what has none: a file that is gone, a socket, a pipe.
type file struct {
	path, hash string
	stamp      stamp // zero if it may not show a change
	part       func(name string, content []byte) []byte
	// withMode makes it count whether a script can be run. It is set only under `sources`, so that older evidence stays fresh.
	withMode bool
}

const linkMark = "link "

// isLink reports whether the file is a link to anything but a plain file.
func (f file) isLink() bool { return strings.HasPrefix(f.hash, linkMark) }

// stamp changes whenever a file does.
type stamp struct {
	Size, Modified, Touched int64
	Inode                   uint64
}

// stampOf gives none for a file so new that a second write could fall in the same tick of the file system's clock.
func stampOf(info fs.FileInfo) stamp {
	touched, inode := files.Touched(info)
	tick := 20 * time.Millisecond
	if touched.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(touched) < tick {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano(), touched.UnixNano(), inode}
}

// reportMark starts confrun's JUnit, HTML and JSON files, so that any checkout knows them.
var reportMark = regexp.MustCompile(`<!-- written by confrun -->|<meta name="generator" content="confrun">|^\{\s*"version": ?\d+,\s*"generator": ?"confrun"`)

// reread gives the file as it is now. It opens it only if its stamp has changed.
func (f file) reread(leaveOut func(string, fs.FileInfo) bool) (file, error) {
	now := file{path: f.path, part: f.part, withMode: f.withMode}
	info, err := os.Stat(f.path)
	switch {
	case leaveOut != nil && leaveOut(f.path, info):
		return now, nil
	case err != nil || !info.Mode().IsRegular():
		if target, err := os.Readlink(f.path); err == nil {
			now.hash = linkMark + target
		}
		if now.hash != "" || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			err = nil
		}
		return now, err
	}
	if now.stamp = stampOf(info); now.stamp == f.stamp && f.stamp != (stamp{}) {
		return f, nil
	}
	now.hash, err = f.hashContent(info.Mode())
	return now, err
}

func (f file) hashContent(mode fs.FileMode) (string, error) {
	const markedWithin = 200
	content, err := os.Open(f.path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	source := io.LimitReader(content, markedWithin)
	if f.part != nil {
		source = content
	}
	head, err := io.ReadAll(source)
	if err != nil || bytes.Contains(head, []byte("confrun")) && reportMark.Match(head) {
		return "", err
	}
	if f.part != nil {
		head = f.part(f.path, head)
	}
	sum := sha256.New()
	if f.withMode && mode&0o100 != 0 && bytes.HasPrefix(head, []byte("#!")) {
		sum.Write([]byte("executable\x00"))
	}
	sum.Write(head)
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{content}, buffer[:])
	return short(sum.Sum(nil)), err
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (f file) changed(leaveOut func(string, fs.FileInfo) bool) bool {
	now, _ := f.reread(leaveOut)
	return now.hash != f.hash
}

func short(sum []byte) string { return hex.EncodeToString(sum[:10]) }
