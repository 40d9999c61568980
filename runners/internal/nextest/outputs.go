package nextest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

// outputs are the folders, one for each test, that the wrapper writes.
type outputs struct{ driverkit.Attempt }

func (o outputs) folders() []string {
	folders, _ := fs.Glob(os.DirFS(o.Results), "test.*")
	for i, name := range folders {
		folders[i] = filepath.Join(o.Results, name)
	}
	return folders
}

func inOrderOfStart(folders []string) []string {
	started := map[string]time.Time{}
	for _, folder := range folders {
		if info, err := os.Stat(filepath.Join(folder, "name")); err == nil {
			started[folder] = info.ModTime()
		}
	}
	slices.SortFunc(folders, func(a, b string) int { return started[a].Compare(started[b]) })
	return folders
}

// byHand builds the same packages, since Cargo unifies their features.
func (o outputs) byHand(binary, test string) string {
	exactly := strings.NewReplacer(`\`, `\\`, ")", `\)`, ",", `\,`).Replace
	filter := []string{"--ignore-default-filter", "-E", "binary_id(=" + exactly(binary) + ") & test(=" + exactly(test) + ")"}
	return driverkit.ShellLine([]string{"cargo", "nextest", "run"}, packageFlags(o.Transport.Packages), filter, o.Transport.Args)
}

func (o outputs) pastLimit() bool {
	var size int64
	for _, folder := range o.folders() {
		if info, err := os.Stat(filepath.Join(folder, "output")); err == nil {
			size += info.Size()
		}
	}
	return o.LogLimit > 0 && size > o.LogLimit
}

// watch gives a context that ends when the outputs pass the log limit.
func (o outputs) watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for !o.pastLimit() {
			select {
			case <-ctx.Done():
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	return ctx, cancel
}

var boilerplate = regexp.MustCompile(`^\s*(?:─+$|PASS \[|Nextest run ID |Starting \d+ test)`)

// read adds the tests to the report of nextest's process, and their output to the log.
func (o outputs) read(report driver.Report, listed map[string]listedBinary) (driver.Report, error) {
	stopped := driverkit.Stopped(report)
	ids := map[string]string{}
	for _, binary := range listed {
		ids[binary.Path] = binary.ID
	}
	ownOutput := driverkit.LastLines(o.Log.Name(), boilerplate) // before the tests' output joins the log
	started := map[string]bool{}
	room := cmp.Or(o.LogLimit, math.MaxInt64)
	for _, folder := range inOrderOfStart(o.folders()) {
		written, _ := os.ReadFile(filepath.Join(folder, "name"))
		binary, name, named := strings.Cut(string(written), "\n")
		if !named {
			continue // it was stopped before it could start its test
		}
		started[ids[binary]+"."+name] = true
		test, ending := readResult(folder, ids[binary]+"."+name)
		if test.Status == driver.Failed {
			test.ByHand = o.byHand(ids[binary], name)
		}
		switch {
		case test.Status != driver.Open || stopped:
		case ending == "": // nextest ended the wrapper along with the test
			test.Overran = true
			report.TimedOut = cmp.Or(report.TimedOut, test.Name+driver.Overran)
		default:
			report.Crashed = cmp.Or(report.Crashed, test.Name+" "+ending)
		}
		if test.Status == driver.Open && report.Output == "" {
			report.Output = logs.Tail(filepath.Join(folder, "output"), 15)
		}
		if test.Status == driver.Failed || test.Status == driver.Skipped {
			found, err := seek.InFile(filepath.Join(folder, "output"), test.Name, o.Sought)
			if err != nil {
				return driver.Report{}, err
			}
			report.Matches = append(report.Matches, found...)
		}
		report.Tests = append(report.Tests, test)
		room -= o.copyToLog(folder, test.Name, room)
	}
	if len(started) == 0 && report.ExitCode != 0 && !stopped {
		return driver.Report{}, o.NoTests("nextest", report.ExitCode, "")
	}
	report.Tests = joinTries(report.Tests)
	o.addUnstarted(&report, listed, started)
	slices.SortStableFunc(report.Tests, func(a, b driver.Test) int { return cmp.Compare(a.Name, b.Name) })
	report.OpenKnown, report.Output = true, cmp.Or(report.Output, ownOutput)
	return report, nil
}

func (o outputs) addUnstarted(report *driver.Report, listed map[string]listedBinary, started map[string]bool) {
	selection := driverkit.Select(o.Unit)
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		for _, path := range slices.Sorted(maps.Keys(listed[id].Tests)) {
			name, filter := id+"."+path, listed[id].Tests[path].Filter
			switch {
			case !selection.Takes(name):
				report.FilteredOut = append(report.FilteredOut, name)
			case started[name], selection.Rest && filter.Reason == "default-filter":
			case filter.Status != "matches":
				report.Tests = append(report.Tests, driver.Test{Name: name, Status: driver.Skipped, Message: "nextest left it out: " + filter.Reason})
			case report.TimedOut == "" && report.LogLimit == "":
				report.Crashed = cmp.Or(report.Crashed, "nextest never started "+name)
			}
		}
	}
}

// copyToLog moves at most room bytes of a test's output to the log, and counts them.
func (o outputs) copyToLog(folder, name string, room int64) int64 {
	output, err := os.Open(filepath.Join(folder, "output"))
	if err != nil {
		return 0
	}
	defer os.Remove(output.Name())
	defer output.Close()
	fmt.Fprintf(o.Log, "\n--- output of %s\n", name)
	copied, _ := io.CopyN(o.Log, output, room)
	return copied
}

// readResult reads one test's folder. For a test that is Open, ending says how its process ended,
// if it ended by itself.
func readResult(folder, name string) (test driver.Test, ending string) {
	test.Name = logs.Clean(name, driver.MaxMessage)
	written, _ := os.ReadFile(filepath.Join(folder, "status"))
	status, err := strconv.Atoi(strings.TrimSpace(string(written)))
	if err != nil {
		return test, ""
	}
	began, errBegan := os.Stat(filepath.Join(folder, "name"))
	ended, errEnded := os.Stat(filepath.Join(folder, "status"))
	said, errSaid := scanOutput(filepath.Join(folder, "output"))
	if err := cmp.Or(errBegan, errEnded, errSaid); err != nil {
		return test, "left a result that cannot be read: " + err.Error()
	}
	test.Duration = ended.ModTime().Sub(began.ModTime())
	const signalled = 128 // a shell adds the signal's number to this
	switch {
	case status > signalled:
		return test, fmt.Sprintf("was ended by signal %d", status-signalled)
	case said.began && said.result == "":
		return test, fmt.Sprintf("exited %d before its end", status)
	case status != 0:
		test.Status, test.File, test.Line = driver.Failed, said.file, said.line
		test.Message = logs.Clean(strings.TrimSpace(cmp.Or(said.panic, said.complaint, fmt.Sprintf("it exited %d", status))), driver.MaxMessage)
	case strings.HasPrefix(said.result, "ok. 0 passed"):
		test.Status, test.Message = driver.Skipped, "its harness did not run it"
	default:
		test.Status = driver.Passed
	}
	return test, ""
}

// testOutput is what matters in a test's output.
type testOutput struct {
	began     bool   // the harness is libtest or speaks like it, so it owes a result
	result    string // what follows "test result: "
	complaint string // the error that the test returned, or libtest's own

	panic string // the first
	file  string
	line  int
}

var panicLine = regexp.MustCompile(`thread '.*' (?:\(\d+\) )?panicked at (.+):(\d+):\d+:\n`)

func scanOutput(path string) (said testOutput, err error) {
	file, err := os.Open(path)
	if err != nil {
		return said, err
	}
	defer file.Close()
	inPanic := false
	for lines := bufio.NewReaderSize(file, 64<<10); ; {
		line, err := lines.ReadSlice('\n')
		starts := func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }
		inPanic = inPanic && len(line) > 1 && len(said.panic) < driver.MaxMessage && !starts("note: run with") && !starts("stack backtrace:") &&
			!starts("test ") && !starts("FAILED\n")
		switch {
		case inPanic:
			said.panic += string(line)
		case starts("running 1 test\n"):
			said.began = true
		case starts("test result: "):
			said.result = string(line[len("test result: "):])
		case starts("Error: "), starts("note: test did not panic"):
			said.complaint = string(line)
		case said.file == "" && bytes.Contains(line, []byte("panicked at ")):
			if place := panicLine.FindSubmatch(line); place != nil {
				said.file, inPanic = logs.Clean(string(place[1]), driver.MaxMessage), true
				said.line, _ = strconv.Atoi(string(place[2]))
			}
		}
		if errors.Is(err, io.EOF) {
			return said, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return said, err
		}
	}
}
