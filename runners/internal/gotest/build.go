package gotest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/gostream"
)

// testPackage is a package that has tests.
type testPackage struct {
	importPath, dir, binary string
	ginkgoTests             []string // those that may lead to Ginkgo's RunSpecs
}

// builder runs the go command for one suite.
type builder struct {
	driverkit.Builder
	*binaries
}

// goVersion asks in the transport's folder, since go.mod may choose the toolchain.
func goVersion(ctx context.Context, s driver.Suite) (string, error) {
	return driverkit.Version(ctx, s, "Go", `(?m)^(?:devel )?go(\d\S*)`, "go", "env", "GOVERSION")
}

func build(ctx context.Context, s driver.Suite, log *os.File) (driver.Built, error) {
	b := builder{Builder: driverkit.Builder{Suite: s, Log: log, Complaint: gostream.Complaint}, binaries: &binaries{suite: s}}
	output, err := b.Builder.Run(ctx, "go", "env", "-json", "GOROOT", "GOFLAGS", "GOWORK")
	if err != nil {
		return nil, err
	}
	var env struct{ GoRoot, GoFlags, GoWork string }
	// A remark on fetching the toolchain may come first.
	if err := json.Unmarshal([]byte(output[max(0, strings.Index(output, "{\n")):]), &env); err != nil {
		return nil, fmt.Errorf("the answer of go env cannot be read: %w", err)
	}
	if err := errors.Join(b.options.addInherited(s.Transport, env.GoFlags), b.options.addArgs(s.Transport)); err != nil {
		return nil, err
	}
	if s.Coverage {
		b.options.build = append(b.options.build, "-cover")
	}
	// From here on the inherited flags are arguments. Without the space, those of go env -w would apply.
	b.Env = []string{"GOFLAGS= "}
	b.goWork = env.GoWork != "" && env.GoWork != "off"
	b.project = gostream.Project{Root: s.Root, Dir: driverkit.Dir(s), GoRoot: env.GoRoot, Modules: map[string]string{}}
	if err := b.findPackages(ctx); err != nil {
		return nil, err
	}
	return b.binaries, b.compile(ctx)
}

func (b builder) findPackages(ctx context.Context) error {
	// The first field tells a package's line from the go command's own remarks.
	const format = "{{if or .TestGoFiles .XTestGoFiles}}\tpackage\t{{.ImportPath}}\t{{.Dir}}\t{{with .Module}}{{.Path}}\t{{.Dir}}{{else}}\t{{end}}" +
		"{{else}}\tuntested\t{{.ImportPath}}{{end}}"
	patterns := driverkit.Packages(b.Transport, "./...")
	output, err := b.Builder.Run(ctx, slices.Concat([]string{"go", "list", "-find", "-f", format}, b.options.listFlags(), []string{"--"}, patterns)...)
	var untested []string
	for line := range strings.SplitSeq(output, "\n") {
		if row := strings.Split(line, "\t"); len(row) == 6 && row[1] == "package" {
			b.packages = append(b.packages, testPackage{importPath: row[2], dir: row[3]})
			b.project.Modules[row[4]] = row[5]
		} else if len(row) == 3 && row[1] == "untested" {
			untested = append(untested, row[2])
		}
	}
	switch {
	case err != nil:
		return err
	case len(b.packages) == 0:
		return fmt.Errorf("there are no Go test files in %s: check `packages`, and give any build tag in `args`, as [-tags, integration]",
			strings.Join(patterns, " "))
	case b.packages[0].importPath == "command-line-arguments":
		return errors.New("`packages` names files: name their package, such as ./kafka")
	}
	if err := b.measureUntested(ctx, untested); err != nil {
		return err
	}
	return b.findGinkgoTests(ctx, patterns)
}

// compile writes each binary in Scratch, where it starts as a link to the one that an earlier run left in Cache.
// The go command compares its build id with the sources, and either keeps it or replaces the link with a new file.
func (b builder) compile(ctx context.Context) error {
	// One go command cannot write two binaries of one name, so the import paths go in batches, by folder.
	batches, taken := map[string][]string{}, map[string]int{}
	for i, pkg := range b.packages {
		name := binaryName(pkg.importPath)
		folder := filepath.Join(b.Scratch, "go"+strconv.Itoa(taken[strings.ToLower(name)]))
		taken[strings.ToLower(name)]++
		batches[folder], b.packages[i].binary = append(batches[folder], pkg.importPath), filepath.Join(folder, name)
		b.link(b.cached(pkg), b.packages[i].binary)
	}
	for _, folder := range slices.Sorted(maps.Keys(batches)) {
		command := []string{"go", "test", "-c", "-o", folder + string(filepath.Separator)}
		if _, err := b.Builder.Run(ctx, slices.Concat(command, b.options.buildFlags(), batches[folder])...); err != nil {
			return err
		}
	}
	for _, pkg := range b.packages {
		if _, err := os.Stat(pkg.binary); err != nil {
			return fmt.Errorf("go test -c wrote no binary for %s: %w", pkg.importPath, err)
		}
		b.link(pkg.binary, b.cached(pkg))
	}
	return nil
}

func (b builder) cached(pkg testPackage) string {
	sum := sha256.Sum256([]byte(pkg.importPath))
	return filepath.Join(b.Cache, fmt.Sprintf("%x-%s", sum[:6], binaryName(pkg.importPath)))
}

var majorVersion = regexp.MustCompile(`/v([2-9]|[1-9][0-9]+)$`)

// binaryName is the name that go test -c chooses.
func binaryName(importPath string) string {
	return path.Base(majorVersion.ReplaceAllString(importPath, "")) + ".test"
}

// link gives a binary a second name in one step, and never writes to a file that has either name.
// If it fails, the only loss is that the go command links the binary again.
func (b builder) link(from, to string) {
	if temporary := to + "." + rand.Text(); b.Cache != "" && os.MkdirAll(filepath.Dir(to), 0o755) == nil && os.Link(from, temporary) == nil {
		_ = os.Rename(temporary, to)
		_ = os.Remove(temporary) // a rename onto the same file leaves both names
	}
}
