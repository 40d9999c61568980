// Package nextest runs Rust tests with cargo-nextest, each through a wrapper that keeps its output and its status.
package nextest

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/internal/toolchain"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/suite"
	"github.com/confrun/confrun/runners/internal/tool"
)

// Toolchain is the nextest runner.
var Toolchain = suite.Toolchain{
	Runner:  toolchain.Runner{Name: "nextest", NamesHoldPackage: true, Keys: []string{"packages", "args"}, FindsInputs: true},
	Check:   check,
	Filter:  func(unit plan.Unit) []string { return filter(tool.Select(unit)) },
	Build:   build,
	Version: version,
	Inputs:  suite.Inputs{Find: findInputs, Outline: outline, Understood: []string{"Cargo.toml"}},
}

//go:embed confrun-nextest-wrapper
var wrapper []byte

const wrapperName = "confrun-nextest-wrapper"

var refusals = tool.Refusals{
	"-E* --filterset --filter-expr --partition -R --rerun --":   tool.Selects,
	"--fail-fast --ff --max-fail":                               tool.StopsEarly,
	"--retries --flaky-result --stress-count --stress-duration": tool.Retries,
	"--no-run":            tool.RunsNothing,
	"--debugger --tracer": tool.Waits,
	"--manifest-path":     tool.UseDir,
	"--no-tests --no-fail-fast --no-capture --message-format --archive-file": tool.Reserved,
}

func check(transport *plan.Transport) error {
	_, err := splitArgs(transport)
	return cmp.Or(refusals.Check(transport), err)
}

// stepArgs are a transport's args by the step that takes them.
type stepArgs struct{ build, metadata, selecting, running []string }

func splitArgs(transport *plan.Transport) (stepArgs, error) {
	var split stepArgs
	for args := transport.Args; len(args) > 0; {
		flag := args[0]
		if !strings.HasPrefix(flag, "-") {
			return split, tool.Refuse(transport, flag, tool.Selects)
		}
		const valued = "-j --test-threads -P --profile --config-file --run-ignored -p --package --exclude --bin --example --test --bench " +
			"-F --features --build-jobs --cargo-profile --target --target-dir --config -Z --color"
		taken := args[:1]
		if slices.Contains(strings.Fields(valued), flag) {
			taken = args[:min(2, len(args))]
		}
		args = args[len(taken):]
		switch {
		case tool.FlagAmong(flag, "-j* --test-threads") != "":
			split.running = append(split.running, taken...)
		case tool.FlagAmong(flag, "-P* --profile --config-file --run-ignored") != "":
			split.selecting = append(split.selecting, taken...)
		case tool.FlagAmong(flag, "--offline --locked --frozen --config") != "":
			split.metadata = append(split.metadata, taken...)
			fallthrough
		default:
			split.build = append(split.build, taken...)
		}
	}
	return split, nil
}

func filter(s tool.Selection) []string {
	take := cmp.Or(strings.Join(filtersets(s.Take), " | "), "all()")
	if !s.Rest {
		return []string{"--ignore-default-filter", "-E", take}
	}
	return []string{"-E", "(" + take + ") - (" + cmp.Or(strings.Join(tool.Fitting(filtersets(s.Skip)), " | "), "none()") + ")"}
}

// filtersets takes a name as <binary id>.<path of the test>, as nextest's JUnit report gives it.
func filtersets(patterns []plan.Pattern) []string {
	expression := func(text, beneath string) string {
		return "/^" + strings.ReplaceAll(tool.Regexp(text, `[^.]*`)+beneath, "/", `\/`) + "$/"
	}
	sets := make([]string, len(patterns))
	for i, pattern := range patterns {
		beneath := `((::|[./(\[{]).*)?`
		if segments := pattern.Segments(); strings.Contains(segments[len(segments)-1], "*") {
			beneath = `([./(\[{].*)?`
		}
		if binary, test, both := strings.Cut(pattern.Text, "."); both {
			sets[i] = "(binary_id(" + expression(binary, "") + ") & test(" + expression(test, beneath) + "))"
		} else {
			sets[i] = "binary_id(" + expression(binary, beneath) + ")"
		}
	}
	return sets
}

var errorLocation = regexp.MustCompile(`(?m)^error.*\n *--> (.+)`)

// complaint gives cargo's first error, with its location if it has one.
func complaint(output string) string {
	first := tool.FirstLine(`^error(?:\[\w+\])?: `)(output)
	if location := errorLocation.FindStringSubmatch(output); location != nil {
		first += ", at " + logs.Clean(location[1], suite.MaxMessage)
	}
	return first
}

// version asks the compiler that Cargo would run.
func version(ctx context.Context, s suite.Suite) (string, error) {
	compiler := cmp.Or(proc.Getenv(s.ToolEnv, "RUSTC"), proc.Getenv(s.ToolEnv, "CARGO_BUILD_RUSTC"), "rustc")
	return tool.Version(ctx, s, "Rust", `(?m)^rustc (\S+)`, compiler, "--version")
}

func build(ctx context.Context, s suite.Suite, log *os.File) (suite.Built, error) {
	args, _ := splitArgs(s.Transport) // check has passed
	list := []string{"cargo", "nextest", "list", "--list-type=binaries-only", "--message-format=json"}
	for _, name := range s.Transport.Packages {
		list = append(list, "--package", name)
	}
	b := &built{suite: s, args: args}
	binaries, err := b.keep(ctx, log, "--binaries-metadata", slices.Concat(list, args.build))
	if err != nil {
		return nil, err
	}
	var listing struct {
		Binaries map[string]struct{} `json:"rust-binaries"`
		Meta     struct {
			Platforms struct {
				Host    struct{ Platform struct{ Triple string } }
				Targets []struct{ Platform struct{ Triple string } }
			}
		} `json:"rust-build-meta"`
	}
	if err := json.Unmarshal(binaries, &listing); err != nil {
		return nil, fmt.Errorf("nextest's list of binaries cannot be read: %w", err)
	}
	b.binaries = slices.Sorted(maps.Keys(listing.Binaries))
	metadata := slices.Concat([]string{"cargo", "metadata", "--format-version=1", "--all-features"}, args.metadata)
	for _, target := range append(listing.Meta.Platforms.Targets, listing.Meta.Platforms.Host) {
		triple := target.Platform.Triple
		metadata = append(metadata, "--filter-platform", triple)
		b.env = append(b.env, "CARGO_TARGET_"+strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(triple))+"_RUNNER="+wrapperName)
	}
	if _, err := b.keep(ctx, log, "--cargo-metadata", metadata); err != nil {
		return nil, err
	}
	return tool.Built{Suite: s, Try: b.try, Boilerplate: boilerplate}, os.WriteFile(filepath.Join(s.Scratch, wrapperName), wrapper, 0o755)
}

type built struct {
	suite suite.Suite
	args  stepArgs
	reuse []string // flags with which nextest leaves cargo and the target folder alone
	env   []string

	binaries []string // their ids
}

// keep stores the JSON that a command prints, for each run to take through flag.
func (b *built) keep(ctx context.Context, log *os.File, flag string, argv []string) ([]byte, error) {
	path := filepath.Join(b.suite.Scratch, strings.TrimPrefix(flag, "--")+".json")
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_, failure := tool.Builder{Suite: b.suite, Log: file, Complaint: complaint}.Run(ctx, argv...)
	document, err := readDocument(path, log)
	b.reuse = append(b.reuse, flag, path)
	return document, cmp.Or(failure, err, os.WriteFile(path, document, 0o644))
}

// readDocument gives the last line of JSON in a command's output, and copies the lines of text to remarks.
func readDocument(path string, remarks io.Writer) (document []byte, err error) {
	output, err := os.ReadFile(path)
	for line := range bytes.Lines(output) {
		if line[0] == '{' {
			document = line
		} else {
			_, _ = remarks.Write(line)
		}
	}
	return document, err
}

func (b *built) try(ctx context.Context, a tool.Attempt) (suite.Report, error) {
	s := tool.Select(a.Unit)
	all := s.All()
	s.Take, s.Skip = slices.DeleteFunc(s.Take, b.lacksBinary), slices.DeleteFunc(s.Skip, b.lacksBinary)
	if len(s.Take) == 0 && !all {
		fmt.Fprintf(a.Log, "No name starts with the id of a test binary: %s\n", strings.Join(b.binaries, ", "))
		return suite.Report{OpenKnown: true}, nil
	}
	selection := slices.Concat(b.reuse, b.args.selecting, filter(s))
	listed, listing, err := listTests(ctx, a, selection)
	if err != nil || tool.Stopped(listing) {
		return listing, err
	}
	argv := slices.Concat([]string{"cargo", "nextest", "run", "--retries=0", "--no-fail-fast", "--no-tests=pass", "--no-input-handler"}, selection, b.args.running)
	spec := a.Spec(argv, append(slices.Clone(b.env), a.SearchPath("PATH", a.Scratch), "CONFRUN_NEXTEST_RESULTS="+a.Results)...)
	tests := outputs{a}
	untilFlood, stopWatching := tests.watch(ctx)
	defer stopWatching()
	result, err := proc.Run(untilFlood, spec)
	if err != nil {
		return suite.Report{}, err
	}
	result.Duration += listing.Duration
	result.Flooded = result.Flooded || tests.pastLimit()
	return tests.read(a.Ending(result), listed)
}

// lacksBinary finds a pattern for which nextest would refuse the whole filter.
func (b *built) lacksBinary(pattern plan.Pattern) bool {
	binary, _, hasTest := strings.Cut(pattern.Text, ".")
	if hasTest {
		pattern.Text = binary + ".test"
	}
	return !slices.ContainsFunc(b.binaries, func(id string) bool { return pattern.Match(id + ".test") })
}

// listedBinary is a binary's part of `nextest list`.
type listedBinary struct {
	ID    string `json:"binary-id"`
	Path  string `json:"binary-path"`
	Tests map[string]struct {
		Filter struct{ Status, Reason string } `json:"filter-match"`
	} `json:"testcases"`
}

// listTests tells which tests ought to run and which are ignored: a run shows neither.
func listTests(ctx context.Context, a tool.Attempt, selection []string) (binaries map[string]listedBinary, report suite.Report, err error) {
	if a.Log, err = os.Create(filepath.Join(a.Results, "list")); err != nil {
		return nil, report, err
	}
	defer a.Log.Close()
	report, err = a.Run(ctx, append([]string{"cargo", "nextest", "list", "--message-format=json"}, selection...))
	if err != nil || tool.Stopped(report) {
		return nil, report, err
	}
	var remarks strings.Builder
	var listing struct {
		Suites map[string]listedBinary `json:"rust-suites"`
	}
	document, err := readDocument(a.Log.Name(), &remarks)
	switch err = cmp.Or(err, json.Unmarshal(document, &listing)); {
	case report.ExitCode != 0:
		err = fmt.Errorf("nextest could not list the tests: %s", logs.Tail(a.Log.Name(), 8))
	case strings.Contains(remarks.String(), "using target runner"):
		err = errors.New("cargo has a target runner set, and confrun needs that place for its own; use `runner: command` with nextest's JUnit report")
	case err != nil:
		err = fmt.Errorf("nextest's list of tests cannot be read: %w", err)
	}
	return listing.Suites, report, err
}
