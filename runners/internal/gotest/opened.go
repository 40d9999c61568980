package gotest

import (
	"bufio"
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// takeOpened reads and removes the log of accesses that Go keeps for its own test cache. It gives the files that the
// tests opened or asked about, and the folders that they opened.
func takeOpened(path, dir string) []string {
	log, err := os.Open(path)
	if err != nil {
		return nil // no test was run
	}
	defer os.Remove(path)
	defer log.Close()
	opened, asked := map[string]bool{}, map[string]bool{}
	here := "" // t.Chdir opens "." only to come back to it
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, 1<<30)
	starts := startsOf(dir)
	locate := func(name string) string {
		for _, start := range starts {
			if _, err := os.Lstat(files.Resolve(start, name)); err == nil {
				return files.Resolve(start, name)
			}
		}
		return files.Resolve(dir, name)
	}
	for lines.Scan() {
		switch verb, name, _ := strings.Cut(lines.Text(), " "); {
		case verb == "chdir":
			dir, here, starts = files.Resolve(dir, name), "", nil
		case verb == "stat":
			asked[locate(name)] = true
		case verb == "open" && name == ".":
			opened[here], here = true, dir
		case verb == "open":
			opened[here], opened[locate(name)], here = true, true, ""
		}
	}
	opened[here] = true
	delete(opened, "")
	for name := range asked {
		if files.IsRegular(name) {
			opened[name] = true
		}
	}
	return slices.Sorted(maps.Keys(opened))
}

// startsOf gives the folders in which a package's tests may start. The log misses a move before m.Run, which is
// mostly one to a folder above, if not to a temporary one.
func startsOf(dir string) []string {
	names, _ := fs.Glob(os.DirFS(dir), "*_test.go")
	for _, name := range names {
		if code, _ := os.ReadFile(filepath.Join(dir, name)); bytes.Contains(code, []byte("os.Chdir(")) && !temporaryFolder.Match(code) {
			return driverkit.Above(dir)
		}
	}
	return nil
}

var temporaryFolder = regexp.MustCompile(`(os|ioutil)\.(MkdirTemp|TempDir)\(`)
