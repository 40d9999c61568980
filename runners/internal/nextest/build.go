package nextest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

var errorLocation = regexp.MustCompile(`(?m)^error.*\n *--> (.+)`)

// complaint gives cargo's first error, with its location if it has one.
func complaint(output string) string {
	first := driverkit.FirstLine(`^error(?:\[\w+\])?: `)(output)
	if location := errorLocation.FindStringSubmatch(output); location != nil {
		first += ", at " + logs.Clean(location[1], driver.MaxMessage)
	}
	return first
}

// version asks the compiler that Cargo would run.
func version(ctx context.Context, s driver.Suite) (string, error) {
	compiler := cmp.Or(proc.Getenv(s.ToolEnv, "RUSTC"), proc.Getenv(s.ToolEnv, "CARGO_BUILD_RUSTC"), "rustc")
	return driverkit.Version(ctx, s, "Rust", `(?m)^rustc (\S+)`, compiler, "--version")
}

func build(ctx context.Context, s driver.Suite, log *os.File) (driver.Built, error) {
	args, _ := splitArgs(s.Transport) // check has passed
	args.packages = append(packageFlags(s.Transport.Packages), args.packages...)
	b := &built{suite: s, args: args}
	isShared, err := b.chooseTargetFolder(ctx, log)
	if err != nil {
		return nil, err
	}
	artifacts, err := b.compile(ctx, log)
	if err != nil {
		return nil, err
	}
	list := []string{"cargo", "nextest", "list", "--list-type=binaries-only", "--message-format=json"}
	binaries, err := b.keep(ctx, log, "--binaries-metadata", slices.Concat(list, packageFlags(s.Transport.Packages), b.args.build))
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
	if isShared {
		b.shared = noteOutputs(artifacts)
	}
	metadata := slices.Concat([]string{"cargo", "metadata", "--format-version=1", "--all-features"}, args.metadata)
	for _, target := range append(listing.Meta.Platforms.Targets, listing.Meta.Platforms.Host) {
		triple := target.Platform.Triple
		metadata = append(metadata, "--filter-platform", triple)
		b.env = append(b.env, "CARGO_TARGET_"+strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(triple))+"_RUNNER="+wrapperName)
	}
	if _, err := b.keep(ctx, log, "--cargo-metadata", metadata); err != nil {
		return nil, err
	}
	return driverkit.Built{Suite: s, Try: b.try, Untaken: b.untaken, Boilerplate: boilerplate}, os.WriteFile(filepath.Join(s.Scratch, wrapperName), wrapper, 0o755)
}

type built struct {
	suite driver.Suite
	args  stepArgs
	reuse []string // flags with which nextest leaves cargo and the target folder alone
	env   []string

	workspace workspace
	targetEnv []string // moves the target folder, where that is needed
	shared    sharedOutputs
	binaries  []string // their ids
}

// cargo runs a command of the build, and gives its lines of JSON. The lines of text go to the log.
func (b *built) cargo(ctx context.Context, log *os.File, argv ...string) (documents [][]byte, err error) {
	file, err := os.CreateTemp(b.suite.Scratch, "cargo")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	_, failure := driverkit.Builder{Suite: b.suite, Log: file, Env: b.targetEnv, Complaint: complaint}.Run(ctx, argv...)
	output, err := os.ReadFile(file.Name())
	return splitOutput(output, log), cmp.Or(failure, err)
}

// keep stores the JSON that a command prints, for each run to take through flag.
func (b *built) keep(ctx context.Context, log *os.File, flag string, argv []string) ([]byte, error) {
	path := filepath.Join(b.suite.Scratch, strings.TrimPrefix(flag, "--")+".json")
	documents, err := b.cargo(ctx, log, argv...)
	b.reuse = append(b.reuse, flag, path)
	return last(documents), cmp.Or(err, os.WriteFile(path, last(documents), 0o644))
}

// splitOutput gives the lines of JSON in a command's output, and copies the lines of text to remarks.
func splitOutput(output []byte, remarks io.Writer) (documents [][]byte) {
	for line := range bytes.Lines(output) {
		if line[0] == '{' {
			documents = append(documents, line)
		} else {
			_, _ = remarks.Write(line)
		}
	}
	return documents
}

func last(documents [][]byte) []byte {
	if len(documents) == 0 {
		return nil
	}
	return documents[len(documents)-1]
}
