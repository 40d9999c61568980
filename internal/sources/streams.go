package sources

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// streams are the files that receive this command's output: straight from the shell, or on Linux through a pipeline, as from `tee`.
var streams = sync.OnceValue(func() (targets []fs.FileInfo) {
	var pipes []string
	add := func(descriptor string) {
		info, err := os.Stat(descriptor)
		name, _ := os.Readlink(descriptor)
		switch {
		case err != nil:
		case info.Mode().IsRegular():
			targets = append(targets, info)
		case strings.HasPrefix(name, "pipe:") && !slices.Contains(pipes, name):
			pipes = append(pipes, name)
		}
	}
	for _, own := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := own.Stat(); err == nil && info.Mode().IsRegular() {
			targets = append(targets, info)
		}
	}
	add("/proc/self/fd/1")
	add("/proc/self/fd/2")
	for i := 0; i < len(pipes); i++ { //nolint:intrange // each reader may add the next pipe
		for _, descriptor := range writtenByReaderOf(pipes[i]) {
			add(descriptor)
		}
	}
	return targets
})

// writtenByReaderOf gives the descriptors that are open for writing in the processes whose standard input is the pipe.
func writtenByReaderOf(pipe string) (descriptors []string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if input, _ := os.Readlink(process + "/fd/0"); input != pipe {
			continue
		}
		open, _ := filepath.Glob(process + "/fd/*")
		for _, descriptor := range open {
			// The link's own mode says how the file was opened.
			if link, err := os.Lstat(descriptor); err == nil && link.Mode()&0o200 != 0 {
				descriptors = append(descriptors, descriptor)
			}
		}
	}
	return descriptors
}
