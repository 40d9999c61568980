package gotest

import (
	"bufio"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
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
	for lines.Scan() {
		switch verb, name, _ := strings.Cut(lines.Text(), " "); {
		case verb == "chdir":
			dir, here = files.Resolve(dir, name), ""
		case verb == "stat":
			asked[files.Resolve(dir, name)] = true
		case verb == "open" && name == ".":
			opened[here], here = true, dir
		case verb == "open":
			opened[here], opened[files.Resolve(dir, name)], here = true, true, ""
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
