package runners

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

//go:embed plugins/confrun-nextest-wrapper
var nextestWrapper []byte

const nextestWrapperName = "confrun-nextest-wrapper"

var nextestRefusals = toolRefusals{
	"-E* --filterset --filter-expr --partition -R --rerun --":   toolSelects,
	"--fail-fast --ff --max-fail":                               toolStops,
	"--retries --flaky-result --stress-count --stress-duration": toolRepeats,
	"--no-run":            toolRunsNone,
	"--debugger --tracer": toolWaits,
	"--manifest-path":     "set the workspace's folder with `dir`",
	"--no-tests --no-fail-fast --no-capture --message-format --archive-file": toolOwn,
}

type nextestToolchain struct{}

func (nextestToolchain) check(transport *plan.Transport) error {
	if err := nextestRefusals.check(transport); err != nil {
		return err
	}
	_, err := nextestSplit(transport)
	return err
}

// nextestArgs are a transport's args by the step that takes them.
type nextestArgs struct{ build, metadata, selecting, running []string }

func nextestSplit(transport *plan.Transport) (nextestArgs, error) {
	var split nextestArgs
	for args := transport.Args; len(args) > 0; {
		flag := args[0]
		is := func(flags string) bool {
			return slices.ContainsFunc(strings.Fields(flags), func(known string) bool { return toolFlagIs(flag, known) })
		}
		if !strings.HasPrefix(flag, "-") {
			return split, fmt.Errorf("remove %s from the args of transport %s: %s", flag, transport.Name, toolSelects)
		}
		const valued = "-j --test-threads -P --profile --config-file --run-ignored -p --package --exclude --bin --example --test --bench " +
			"-F --features --build-jobs --cargo-profile --target --target-dir --config -Z --color"
		taken := args[:1]
		if slices.Contains(strings.Fields(valued), flag) {
			taken = args[:min(2, len(args))]
		}
		args = args[len(taken):]
		switch {
		case is("-j* --test-threads"):
			split.running = append(split.running, taken...)
		case is("-P* --profile --config-file --run-ignored"):
			split.selecting = append(split.selecting, taken...)
		case is("--offline --locked --frozen --config"):
			split.metadata = append(split.metadata, taken...)
			fallthrough
		default:
			split.build = append(split.build, taken...)
		}
	}
	return split, nil
}

// filter takes a name as <binary id>.<path of the test>, as nextest's JUnit report gives it.
func (nextestToolchain) filter(_ *plan.Transport, patterns []plan.Pattern) []string {
	expression := func(text, beneath string) string {
		return "/^" + strings.ReplaceAll(toolGlob(text, `[^.]*`)+beneath, "/", `\/`) + "$/"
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
	return []string{"--ignore-default-filter", "-E", strings.Join(sets, " | ")}
}

var (
	nextestError      = regexp.MustCompile(`^error(?:\[\w+\])?: `)
	nextestErrorPlace = regexp.MustCompile(`(?m)^error.*\n *--> (.+)`)
)

func (n nextestToolchain) build(ctx context.Context, suite Suite, log *os.File) (Built, error) {
	if err := n.check(suite.Transport); err != nil {
		return nil, err
	}
	args, _ := nextestSplit(suite.Transport)
	build := []string{"cargo", "nextest", "list", "--list-type=binaries-only", "--message-format=json"}
	for _, name := range suite.Transport.Packages {
		build = append(build, "--package", name)
	}
	built := nextestBuilt{suite: suite, args: args}
	binaries, err := built.keep(ctx, log, "--binaries-metadata", slices.Concat(build, args.build))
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
	if err := json.Unmarshal([]byte(binaries), &listing); err != nil {
		return nil, fmt.Errorf("nextest's list of binaries cannot be read: %w", err)
	}
	built.binaries = slices.Sorted(maps.Keys(listing.Binaries))
	metadata := slices.Concat([]string{"cargo", "metadata", "--format-version=1", "--all-features"}, args.metadata)
	for _, target := range append(listing.Meta.Platforms.Targets, listing.Meta.Platforms.Host) {
		triple := target.Platform.Triple
		metadata = append(metadata, "--filter-platform", triple)
		built.env = append(built.env, "CARGO_TARGET_"+strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(triple))+"_RUNNER="+nextestWrapperName)
	}
	if _, err := built.keep(ctx, log, "--cargo-metadata", metadata); err != nil {
		return nil, err
	}
	return built, os.WriteFile(filepath.Join(suite.Scratch, nextestWrapperName), nextestWrapper, 0o755)
}

type nextestBuilt struct {
	suite Suite
	args  nextestArgs
	reuse []string // flags with which nextest leaves cargo and the target folder alone
	env   []string

	binaries []string // their ids
}

// keep stores the JSON that a command prints, for each run to take through flag.
func (b *nextestBuilt) keep(ctx context.Context, log *os.File, flag string, argv []string) (string, error) {
	output, err := toolAsk(ctx, b.suite, log, argv, nextestError)
	if place := nextestErrorPlace.FindStringSubmatch(output); err != nil && place != nil {
		return "", fmt.Errorf("%w, at %s", err, logs.Clean(place[1], maxMessage))
	} else if err != nil {
		return "", err
	}
	document := nextestDocument(output)
	path := filepath.Join(b.suite.Scratch, strings.TrimPrefix(flag, "--")+".json")
	b.reuse = append(b.reuse, flag, path)
	return document, os.WriteFile(path, []byte(document), 0o644)
}

// nextestDocument picks the last line of JSON out of a command's output.
func nextestDocument(output string) (document string) {
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "{") {
			document = line
		}
	}
	return document
}

func (b nextestBuilt) Run(ctx context.Context, request Request) (Report, error) {
	patterns := slices.DeleteFunc(request.Unit.Patterns(), b.lacksBinary)
	if len(patterns) == 0 {
		fmt.Fprintf(request.Log, "No name starts with the id of a test binary: %s\n", strings.Join(b.binaries, ", "))
		return Report{OpenKnown: true}, nil
	}
	selection := slices.Concat(b.reuse, b.args.selecting, nextestToolchain{}.filter(b.suite.Transport, patterns))
	listed, listing, err := b.listTests(ctx, request, selection)
	if err != nil || cmp.Or(listing.TimedOut, listing.LogLimit, listing.Crashed) != "" {
		return listing, err
	}
	outputs := nextestOutputs{request: request}
	flooded, stopWatching := outputs.watch(ctx)
	run := reportedRun{
		suite: b.suite, request: request,
		argv: slices.Concat([]string{"cargo", "nextest", "run", "--retries=0", "--no-fail-fast", "--no-tests=pass", "--no-input-handler"},
			selection, b.args.running),
		env: append(slices.Clone(b.env), toolSearchPath(request, "PATH", b.suite.Scratch), "CONFRUN_NEXTEST_RESULTS="+request.Results),
	}
	report, err := run.execute(flooded)
	stopWatching()
	if err != nil {
		return Report{}, err
	}
	if outputs.pastLimit() {
		report.LogLimit = fmt.Sprintf("the output passed the log-limit of %d bytes", request.LogLimit)
	}
	report.Duration += listing.Duration
	return outputs.read(b.suite, report, listed)
}

// lacksBinary finds a pattern for which nextest would refuse the whole filter.
func (b nextestBuilt) lacksBinary(pattern plan.Pattern) bool {
	binary, _, hasTest := strings.Cut(pattern.Text, ".")
	if hasTest {
		pattern.Text = binary + ".test"
	}
	return !slices.ContainsFunc(b.binaries, func(id string) bool { return pattern.Match(id + ".test") })
}

// nextestListed is a binary's part of `nextest list`.
type nextestListed struct {
	ID    string `json:"binary-id"`
	Path  string `json:"binary-path"`
	Tests map[string]struct {
		Filter struct{ Status, Reason string } `json:"filter-match"`
	} `json:"testcases"`
}

// listTests tells which tests ought to run and which are ignored: a run shows neither.
func (b nextestBuilt) listTests(ctx context.Context, request Request, selection []string) (map[string]nextestListed, Report, error) {
	output, err := os.Create(filepath.Join(request.Results, "list"))
	if err != nil {
		return nil, Report{}, err
	}
	defer output.Close()
	request.Log = output
	argv := append([]string{"cargo", "nextest", "list", "--message-format=json"}, selection...)
	report, err := reportedRun{suite: b.suite, request: request, argv: argv}.execute(ctx)
	if err != nil || cmp.Or(report.TimedOut, report.LogLimit, report.Crashed) != "" {
		return nil, report, err
	}
	said, err := os.ReadFile(output.Name())
	switch {
	case err != nil:
		return nil, report, err
	case report.ExitCode != 0:
		return nil, report, fmt.Errorf("nextest could not list the tests: %s", logs.Tail(output.Name(), 8))
	case strings.Contains(string(said), "using target runner"):
		return nil, report, errors.New("cargo has a target runner set, and confrun needs that place for its own; use `runner: command` with nextest's JUnit report")
	}
	var listing struct {
		Suites map[string]nextestListed `json:"rust-suites"`
	}
	if err := json.Unmarshal([]byte(nextestDocument(string(said))), &listing); err != nil {
		return nil, report, fmt.Errorf("nextest's list of tests cannot be read: %w", err)
	}
	return listing.Suites, report, nil
}
