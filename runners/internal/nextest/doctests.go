package nextest

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

// docTestPackages gives the flags that choose the packages whose doc tests `cargo test` would run, if there are any.
func (b *built) docTestPackages() (flags []string, found bool) {
	var documented []string
	optedOut := false
	for _, m := range b.workspace.chosen(b.args.packages) {
		if slices.ContainsFunc(m.Targets, func(t target) bool { return t.Doctest }) {
			documented = append(documented, m.ID)
		} else {
			optedOut = optedOut || slices.ContainsFunc(m.Targets, isLibrary)
		}
	}
	// --doc overrides `doctest = false`. Otherwise the build's own choice keeps its features, and so what it compiled.
	if flags = b.args.packages; optedOut {
		flags = packageFlags(documented)
	}
	return flags, len(documented) > 0 && len(b.args.targets) == 0
}

func isLibrary(t target) bool {
	return slices.ContainsFunc(t.Kind, func(kind string) bool { return strings.HasSuffix(kind, "lib") || kind == "proc-macro" })
}

// addDocTests runs the doc tests, which nextest cannot, for what is left of the budget.
func (b *built) addDocTests(ctx context.Context, a driverkit.Attempt, report *driver.Report) error {
	packages, found := b.docTestPackages()
	if !found {
		return nil
	}
	log, err := os.Open(a.Log.Name())
	if err != nil {
		return err
	}
	defer log.Close()
	fmt.Fprintln(a.Log, "\n--- doc tests")
	_, _ = log.Seek(0, io.SeekEnd) // a file that was just opened can be sought in
	argv := slices.Concat([]string{"cargo", "test", "--doc", "--no-fail-fast", "--color=never"}, packages, b.args.features, b.args.compiling)
	spec := a.Spec(argv, "CARGO_TERM_QUIET=false", "RUST_TEST_NOCAPTURE=0")
	if spec.Budget > 0 {
		spec.Budget = max(spec.Budget-report.Duration, time.Nanosecond)
	}
	result, err := proc.Run(ctx, spec)
	if err != nil {
		return err
	}
	docs := docTests{Report: a.Ending(result), root: b.workspace.Root, seeker: seek.New(a.Sought), explained: -1}
	docs.command = slices.Concat([]string{"cargo", "test", "--doc"}, packages, b.args.features, b.args.compiling)
	if err := docs.read(log); err != nil {
		return err
	}
	if docs.check(driverkit.Select(a.Unit)); driverkit.Stopped(docs.Report) {
		report.OpenKnown, report.Output = false, driverkit.LastLines(a.Log.Name(), boilerplate)
	}
	driverkit.Add(report, docs.Report)
	return nil
}

// docTests reads what rustdoc prints. It holds back each test's own output until it has given the results.
type docTests struct {
	driver.Report
	root    string // of the workspace, from which rustdoc names files
	seeker  *seek.Seeker
	command []string // runs them by hand

	crate     string
	owed      int // results
	explained int // the index of the failure whose output is being read, or -1
	said      logs.Ends
}

var (
	docCrate   = regexp.MustCompile(`^ +Doc-tests (\S+)\n`)
	docCount   = regexp.MustCompile(`^running (\d+) tests?\n`)
	docResult  = regexp.MustCompile(`^test ((.+?) - .*\(line (\d+)\))(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)`)
	docOutput  = regexp.MustCompile(`^---- (.+\(line \d+\)).* stdout ----\n`)
	docOutcome = map[string]driver.Status{"ok": driver.Passed, "FAILED": driver.Failed, "ignored": driver.Skipped}
)

func (d *docTests) read(output io.Reader) error {
	defer d.explain(-1)
	for lines := bufio.NewReaderSize(output, 64<<10); len(d.Tests) <= driver.MaxTests; {
		line, err := lines.ReadSlice('\n')
		if d.add(string(line)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return driver.ErrTooManyTests
}

func (d *docTests) add(line string) {
	if found := docResult.FindStringSubmatch(line); found != nil && d.owed > 0 {
		test := driver.Test{Name: d.name(found[1]), Status: docOutcome[found[4]]}
		if test.Status != driver.Passed {
			test.File, test.Message = filepath.Join(d.root, found[2]), "rustdoc reports it as "+strings.ToLower(found[4])
			test.Line, _ = strconv.Atoi(found[3])
		}
		if test.Status == driver.Failed {
			// rustdoc splits a filter at its spaces, so this takes all the examples of one item, or else of its file.
			item, _, _ := strings.Cut(strings.TrimPrefix(found[1], found[2]+" - "), "(line ")
			test.ByHand = driverkit.ShellLine(d.command, []string{"--", append(strings.Fields(item), found[2])[0]})
		}
		d.Tests, d.owed = append(d.Tests, test), d.owed-1
	} else if found := docOutput.FindStringSubmatch(line); found != nil {
		d.explain(slices.IndexFunc(d.Tests, func(test driver.Test) bool { return test.Name == d.name(found[1]) }))
	} else if d.explained >= 0 && line == "failures:\n" {
		d.explain(-1)
	} else if d.explained >= 0 {
		_, _ = d.seeker.Write([]byte(line))
		if !docBoilerplate.MatchString(line) {
			d.said.Add([]byte(line))
		}
	} else if found := docCrate.FindStringSubmatch(line); found != nil {
		d.crate = found[1]
	} else if found := docCount.FindStringSubmatch(line); found != nil {
		count, _ := strconv.Atoi(found[1])
		d.owed += count
	}
}

var docBoilerplate = regexp.MustCompile(`^(?:\s*$|Test executable failed|std(?:out|err):\n|note: (?:run with|Some details)|stack backtrace:|\s+\d+: |\s+at |thread '.*panicked at )`)

func (d *docTests) name(rustdocs string) string {
	return logs.Clean(d.crate+"::doc."+rustdocs, driver.MaxMessage)
}

// explain ends one failure's output, and starts that of the test at the index.
func (d *docTests) explain(next int) {
	if d.explained >= 0 {
		test := &d.Tests[d.explained]
		test.Message = cmp.Or(strings.Join(strings.Fields(d.said.String()), " "), test.Message)
		d.Matches = append(d.Matches, seek.Of(test.Name, d.seeker.Take())...)
	}
	d.explained, d.said = next, logs.Ends{Limit: driver.MaxMessage}
}

// check gives no result where a doc test is missing, or its failure would be lost.
func (d *docTests) check(selection driverkit.Selection) {
	failed := slices.IndexFunc(d.Tests, func(test driver.Test) bool { return test.Status == driver.Failed })
	foreign := slices.IndexFunc(d.Tests, func(test driver.Test) bool { return test.Status == driver.Failed && !selection.Takes(test.Name) })
	switch {
	case driverkit.Stopped(d.Report):
	case d.owed > 0, failed < 0 && d.ExitCode != 0:
		d.Crashed = fmt.Sprintf("cargo test --doc exited %d before the end of its tests", d.ExitCode)
	case foreign >= 0:
		d.Crashed = "the doc test " + d.Tests[foreign].Name + " failed, and another unit's `name` takes it: " + d.Tests[foreign].Message
	}
}
