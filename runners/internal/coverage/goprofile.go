package coverage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/runners/internal/driver"
)

// Go is the profile of `go test -coverprofile`. It names files by import path, which is the same on any machine.
// A part may be several profiles, one after another.
var Go = driver.Coverage{File: "coverage.out", Merge: mergeGo}

// block holds the line and column of its start and of its end, and the number of its statements.
type block [5]uint64

// blocks says how often each block of one file ran.
type blocks map[block]uint64

func (b blocks) ran() bool { return slices.Max(slices.Collect(maps.Values(b))) > 0 }

var blockLine = regexp.MustCompile(`^(.+):(\d+)\.(\d+),(\d+)\.(\d+) (\d+) (\d+)\n$`)

func mergeGo(_ context.Context, _ string, parts []string) ([]byte, error) {
	mode, byFile := "", map[string][]blocks{}
	err := eachPart(parts, func(content []byte) error {
		own := map[string]blocks{}
		for line := range strings.Lines(string(content)) {
			if named, isMode := strings.CutPrefix(line, "mode: "); isMode {
				if mode != "set" { // counts can become a set, and a set never counts
					mode = strings.TrimSpace(named)
				}
				continue
			}
			file, b, count, err := readBlock(line)
			if err != nil {
				return err
			}
			if own[file] == nil {
				own[file] = blocks{}
				byFile[file] = append(byFile[file], own[file])
			}
			own[file][b] += count
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	mode = cmp.Or(mode, "set")
	profile := fmt.Appendf(nil, "mode: %s\n", mode)
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		total := blocks{}
		for _, account := range worthMerging(byFile[file]) {
			for b, count := range account {
				total[b] += count
			}
		}
		for _, b := range slices.SortedFunc(maps.Keys(total), func(a, b block) int { return slices.Compare(a[:], b[:]) }) {
			if mode == "set" {
				total[b] = min(total[b], 1)
			}
			profile = fmt.Appendf(profile, "%s:%d.%d,%d.%d %d %d\n", file, b[0], b[1], b[2], b[3], b[4], total[b])
		}
	}
	return profile, nil
}

func readBlock(line string) (file string, b block, count uint64, err error) {
	fields := blockLine.FindStringSubmatch(line)
	if fields == nil {
		return "", b, 0, fmt.Errorf("%.100q is no line of a Go profile", line)
	}
	for i := range b {
		if b[i], err = strconv.ParseUint(fields[2+i], 10, 64); err != nil {
			return "", b, 0, err
		}
	}
	count, err = strconv.ParseUint(fields[7], 10, 64)
	return fields[1], b, count, err
}
