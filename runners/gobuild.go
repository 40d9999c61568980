package runners

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/logs"
)

// goListFormat starts with a tab, which tells a package's line from the go command's own remarks.
const goListFormat = "\tpackage\t{{.ImportPath}}\t{{.Dir}}\t{{len .TestGoFiles}}{{len .XTestGoFiles}}\t{{with .Module}}{{.Path}}\t{{.Dir}}{{else}}\t{{end}}"

// goNoInheritedFlags is for commands that get the inherited flags as arguments. Without the space,
// those of go env -w would apply.
const goNoInheritedFlags = "GOFLAGS= "

// goPackage is a package that has tests.
type goPackage struct {
	importPath, dir   string
	module, moduleDir string
	binary            string
}

// goBuilder runs the go command for one suite.
type goBuilder struct {
	suite Suite
	log   *os.File
	env   []string
}

func (goToolchain) build(ctx context.Context, suite Suite, log *os.File) (Built, error) {
	builder := goBuilder{suite: suite, log: log}
	built := &goSuite{suite: suite}
	said, err := builder.run(ctx, append([]string{"env", "-json=false"}, goSettingNames...)...) // GOFLAGS may hold -json
	if err != nil {
		return nil, err
	}
	if len(said) < len(goSettingNames) {
		return nil, errors.New("go env did not give " + strings.Join(goSettingNames, ", "))
	}
	said = said[len(said)-len(goSettingNames):] // a remark on fetching the toolchain may come first
	settings := goSettings{said[0], said[1], said[2], said[3], said[4], said[5], said[6]}
	built.goroot = settings.root
	if err := errors.Join(built.options.addInherited(settings.flags), built.options.addArgs(suite.Transport.Args)); err != nil {
		return nil, err
	}
	builder.env = []string{goNoInheritedFlags}

	if built.packages, err = builder.list(ctx, built.options.listFlags()); err != nil {
		return nil, err
	}
	if err := builder.compileUnlessStamped(ctx, settings, built.packages, &built.options); err != nil {
		return nil, err
	}
	return built, nil
}

func (b goBuilder) list(ctx context.Context, flags []string) ([]goPackage, error) {
	patterns := b.suite.Transport.Packages
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	lines, err := b.run(ctx, slices.Concat([]string{"list", "-find", "-f", goListFormat}, flags, []string{"--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	var packages []goPackage
	for _, line := range lines {
		row, isPackage := strings.CutPrefix(line, "\tpackage\t")
		if f := strings.Split(row, "\t"); isPackage && len(f) == 5 && f[2] != "00" {
			packages = append(packages, goPackage{importPath: f[0], dir: f[1], module: f[3], moduleDir: f[4]})
		}
	}
	switch {
	case len(packages) == 0:
		return nil, fmt.Errorf("there are no Go test files in %s: check `packages`, and give any build tag in `args`, as [-tags, integration]",
			strings.Join(patterns, " "))
	case packages[0].importPath == "command-line-arguments":
		return nil, errors.New("`packages` names files: name their package, such as ./kafka")
	}
	return packages, nil
}

// place gives each binary its path in Scratch, which is this run's own, where it starts as a link to the
// one that an earlier run left in Cache. One go command cannot write two binaries of one name, hence batches.
func (b goBuilder) place(packages []goPackage) (batches [][]string) {
	taken := map[string]int{}
	for i := range packages {
		pkg := &packages[i]
		name := goBinaryName(pkg.importPath)
		batch := taken[strings.ToLower(name)]
		taken[strings.ToLower(name)]++
		if batch == len(batches) {
			batches = append(batches, nil)
		}
		batches[batch] = append(batches[batch], pkg.importPath)
		pkg.binary = filepath.Join(b.folder(batch), name)
		if b.suite.Cache != "" {
			goShare(b.cached(pkg), pkg.binary)
		}
	}
	return batches
}

// compile has the go command compare each binary's build id with the sources and all their dependencies,
// and either keep it or replace the link with a new file.
func (b goBuilder) compile(ctx context.Context, packages []goPackage, batches [][]string, flags []string) error {
	for batch, importPaths := range batches {
		output := []string{"test", "-c", "-o", b.folder(batch) + string(filepath.Separator)}
		if _, err := b.run(ctx, slices.Concat(output, flags, importPaths)...); err != nil {
			return err
		}
	}
	for i := range packages {
		pkg := &packages[i]
		if _, err := os.Stat(pkg.binary); err != nil {
			return fmt.Errorf("go test -c wrote no binary for %s: %w", pkg.importPath, err)
		}
		if b.suite.Cache != "" {
			goShare(pkg.binary, b.cached(pkg))
		}
	}
	return nil
}

func (b goBuilder) folder(batch int) string {
	return filepath.Join(b.suite.Scratch, "go"+strconv.Itoa(batch))
}

func (b goBuilder) cached(pkg *goPackage) string {
	sum := sha256.Sum256([]byte(pkg.importPath))
	return filepath.Join(b.suite.Cache, fmt.Sprintf("%x-%s", sum[:6], goBinaryName(pkg.importPath)))
}

var goMajorVersion = regexp.MustCompile(`/v([2-9]|[1-9][0-9]+)$`)

// goBinaryName is the name that go test -c chooses.
func goBinaryName(importPath string) string {
	return path.Base(goMajorVersion.ReplaceAllString(importPath, "")) + ".test"
}

// goShare gives a binary a second name in one step, and never writes to a file that has either name.
// If it fails, the only loss is the time of a link.
func goShare(from, to string) {
	_ = os.MkdirAll(filepath.Dir(to), 0o755)
	temporary := to + "." + rand.Text()
	defer os.Remove(temporary)
	if os.Link(from, temporary) == nil || goCopy(from, temporary) == nil {
		_ = os.Rename(temporary, to)
	}
}

func goCopy(from, to string) error {
	// A child forked meanwhile would hold the copy open for writing, and it could not be run (go.dev/issue/22315).
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// run runs the go command, and gives the lines that it added to the log.
func (b goBuilder) run(ctx context.Context, args ...string) ([]string, error) {
	output, err := goFollow(b.log)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	result, err := proc.Run(ctx, proc.Spec{
		Argv: append([]string{"go"}, args...), Dir: reportedDir(b.suite), Env: b.env, Output: b.log, Registry: b.suite.Processes,
	})
	switch {
	case err != nil:
		return nil, err
	case result.Cancelled:
		return nil, fmt.Errorf("go %s was stopped: %w", args[0], context.Cause(ctx))
	case result.DiskFull:
		return nil, errors.New("the disk that holds the build's log is full: free some space")
	}
	var lines []string
	for scanner := bufio.NewScanner(io.LimitReader(output, 16<<20)); scanner.Scan(); {
		lines = append(lines, scanner.Text())
	}
	if result.ExitCode != 0 {
		return nil, fmt.Errorf("go %s failed: %s", args[0], goComplaint(lines))
	}
	return lines, nil
}

// goFollow opens a log for reading what is added to it from now on.
func goFollow(log *os.File) (*os.File, error) {
	reader, err := os.Open(log.Name())
	if err != nil {
		return nil, err
	}
	if _, err := reader.Seek(0, io.SeekEnd); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return reader, nil
}

var (
	goChatter    = regexp.MustCompile(`^(?:$|#|FAIL\b|\?\s|\t(?:package|input)\t|go: (?:downloading|finding|found) )`)
	goDiagnostic = regexp.MustCompile(`^\S+\.\w+:\d+(?::\d+)?: `)
)

// goComplaint picks the first real lines of a failed go command: from the first that names a place
// in a file, if any does.
func goComplaint(lines []string) string {
	const shown = 6
	lines = slices.DeleteFunc(lines, goChatter.MatchString)
	if len(lines) == 0 {
		return "it printed no reason"
	}
	lines = lines[max(0, slices.IndexFunc(lines, goDiagnostic.MatchString)):]
	return logs.Clean(strings.Join(lines[:min(len(lines), shown)], "\n"), maxMessage)
}
