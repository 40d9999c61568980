package gotest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
)

var (
	plainFlag  = regexp.MustCompile(`^-(tags|race|trimpath|buildvcs|mod|vet)(=|$)`)
	inputFile  = regexp.MustCompile(`\.(go|s|c|syso|pgo)$|^(go\.mod|go\.sum|vendor)$`)
	goVariable = regexp.MustCompile(`^(GO|CGO_|CC=|CXX=)`)
)

// compileUnlessStamped builds the packages, unless a stamp shows that the cached binaries are current. The
// go command needs a fifth of a second to find that out, which is more than all else that confrun adds on a
// kept stack. A stale binary would be a wrong verdict, so only a build whose every input is plain to see gets a stamp.
//
// A stamp's first line sums up the inputs and the binaries. The other lines are the folders of the inputs.
func (b builder) compileUnlessStamped(ctx context.Context) error {
	batches := b.placeBinaries()
	if b.Cache == "" || filepath.Base(b.goEnv["GOMOD"]) != "go.mod" || filepath.IsAbs(b.goEnv["GOWORK"]) ||
		strings.Contains(b.goEnv["GOVERSION"], "devel") ||
		slices.ContainsFunc(b.options.build, func(flag string) bool { return !plainFlag.MatchString(flag) }) {
		return b.compile(ctx, batches)
	}
	path := filepath.Join(b.Cache, "stamp")
	stamp, _ := os.ReadFile(path)
	if lines := strings.Split(string(stamp), "\n"); lines[0] == b.hashInputs(lines[1:])+b.identifyBinaries() {
		return nil
	}

	folders := b.inputFolders(ctx)
	inputs := b.hashInputs(folders)
	if err := b.compile(ctx, batches); err != nil {
		return err
	}
	if folders != nil && inputs == b.hashInputs(folders) { // nothing was edited during the build
		// Without the stamp, the next run only asks the go command.
		_ = files.Replace(path, []byte(inputs+b.identifyBinaries()+"\n"+strings.Join(folders, "\n")))
	}
	return nil
}

// inputFolders gives the folders of the packages and modules outside the module cache, or nil if other files are inputs too.
func (b builder) inputFolders(ctx context.Context) []string {
	const format = "{{if not .Standard}}{{.Dir}}\t{{with .Module}}{{.Dir}}{{end}}" +
		"{{if or .CgoFiles .SFiles .SwigFiles .SwigCXXFiles .EmbedPatterns .TestEmbedPatterns .XTestEmbedPatterns}}\tother files{{end}}{{end}}"
	args := []string{"-deps", "-test"}
	for _, pkg := range b.packages {
		args = append(args, pkg.importPath)
	}
	rows, err := b.list(ctx, format, args...)
	if err != nil {
		return nil
	}
	folders := []string{filepath.Dir(b.goEnv["GOMOD"])}
	for _, row := range rows {
		switch {
		case len(row) == 1, strings.HasPrefix(row[0], b.goEnv["GOMODCACHE"]+string(filepath.Separator)): // the toolchain and go.mod pin those
		case len(row) > 2:
			return nil
		default:
			folders = append(folders, row...)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func (b builder) hashInputs(folders []string) string {
	sum := sha256.New()
	envFile, _ := os.ReadFile(b.goEnv["GOENV"])
	variables := slices.DeleteFunc(os.Environ(), func(pair string) bool { return !goVariable.MatchString(pair) })
	slices.Sort(variables)
	fmt.Fprintf(sum, "%q %q %q %q", b.goEnv, envFile, variables, b.options.buildFlags())
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		fmt.Fprintf(sum, "%q %v", folder, err)
		for _, entry := range entries {
			if inputFile.MatchString(entry.Name()) {
				content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
				fmt.Fprintf(sum, "%q %x %v", entry.Name(), sha256.Sum256(content), err)
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// identifyBinaries tells these binaries from any that another run has put in the cache since.
func (b builder) identifyBinaries() (identity string) {
	for _, pkg := range b.packages {
		identity += fmt.Sprintf(" %q %q", pkg.importPath, pkg.dir)
		if info, err := os.Stat(pkg.binary); err == nil {
			identity += fmt.Sprintf(" %d %d", info.Size(), info.ModTime().UnixNano())
		}
	}
	return identity
}
