package runners

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
)

// goStamp says from what the cached binaries were built. The go command needs about half a second to find
// that nothing has changed, which on a kept stack is most of what confrun adds. A stale binary would be a
// wrong verdict, so there is a stamp only for builds whose every input is plain to see.
type goStamp struct {
	Version  int      `json:"version"`
	Folders  []string `json:"folders"` // of the packages and modules outside the module cache
	Inputs   string   `json:"inputs"`
	Binaries string   `json:"binaries"`
}

const (
	goStampVersion = 1
	goInputsFormat = "{{if not .Standard}}\tinput\t{{.Dir}}\t{{with .Module}}{{.Dir}}{{end}}\t" +
		"{{if or .CgoFiles .SFiles .SwigFiles .SwigCXXFiles .EmbedPatterns .TestEmbedPatterns .XTestEmbedPatterns}}reads other files{{end}}{{end}}"
)

var (
	goPlainFlag = regexp.MustCompile(`^-(tags|race|trimpath|buildvcs|mod|vet)(=|$)`)
	goInputFile = regexp.MustCompile(`\.(go|s|c|syso|pgo)$|^(go\.mod|go\.sum|vendor)$`)
	goVariable  = regexp.MustCompile(`^(GO|CGO_|CC=|CXX=)`)
)

// goSettings are what `go env` says, in the order of goSettingNames.
type goSettings struct{ root, flags, version, moduleCache, module, workspace, envFile string }

var goSettingNames = []string{"GOROOT", "GOFLAGS", "GOVERSION", "GOMODCACHE", "GOMOD", "GOWORK", "GOENV"}

// compileUnlessStamped builds the packages, unless the cached binaries are known to be current.
func (b goBuilder) compileUnlessStamped(ctx context.Context, settings goSettings, packages []goPackage, options *goOptions) error {
	batches := b.place(packages)
	plain := b.suite.Cache != "" && filepath.Base(settings.module) == "go.mod" && !filepath.IsAbs(settings.workspace) &&
		!strings.Contains(settings.version, "devel") &&
		!slices.ContainsFunc(options.build, func(flag string) bool { return !goPlainFlag.MatchString(flag) })
	if !plain {
		return b.compile(ctx, packages, batches, options.buildFlags())
	}

	path := filepath.Join(b.suite.Cache, "stamp.json")
	var stamp goStamp
	inputs := func() string { return goHashInputs(settings, options.buildFlags(), packages, stamp.Folders) }
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &stamp) == nil && stamp.Version == goStampVersion &&
		stamp.Binaries == goIdentify(packages) && stamp.Inputs == inputs() {
		return nil
	}

	stamp = goStamp{Version: goStampVersion, Folders: b.inputFolders(ctx, settings, packages, options.listFlags())}
	stamp.Inputs = inputs()
	if err := b.compile(ctx, packages, batches, options.buildFlags()); err != nil {
		return err
	}
	if stamp.Binaries = goIdentify(packages); stamp.Folders != nil && stamp.Inputs == inputs() {
		text, _ := json.Marshal(stamp)
		_ = files.Replace(path, text) // without it the next run only asks the go command
	}
	return nil
}

// inputFolders gives nil if they cannot be known.
func (b goBuilder) inputFolders(ctx context.Context, settings goSettings, packages []goPackage, flags []string) []string {
	args := slices.Concat([]string{"list", "-deps", "-test", "-f", goInputsFormat}, flags)
	for _, pkg := range packages {
		args = append(args, pkg.importPath)
	}
	lines, err := b.run(ctx, args...)
	if err != nil {
		return nil
	}
	folders := []string{filepath.Dir(settings.module)}
	for _, line := range lines {
		row, isInput := strings.CutPrefix(line, "\tinput\t")
		fields := strings.Split(row, "\t")
		switch {
		case !isInput, strings.HasPrefix(row, settings.moduleCache+string(filepath.Separator)): // go.mod pins those
		case len(fields) != 3 || fields[2] != "":
			return nil
		default:
			folders = append(folders, fields[0], fields[1])
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func goHashInputs(settings goSettings, flags []string, packages []goPackage, folders []string) string {
	sum := sha256.New()
	envFile, _ := os.ReadFile(settings.envFile)
	variables := slices.DeleteFunc(os.Environ(), func(pair string) bool { return !goVariable.MatchString(pair) })
	slices.Sort(variables)
	fmt.Fprintf(sum, "%q %q %q %q", settings, envFile, variables, flags)
	for _, pkg := range packages {
		fmt.Fprintf(sum, "%q %q", pkg.importPath, pkg.dir)
	}
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		fmt.Fprintf(sum, "%q %v", folder, err)
		for _, entry := range entries {
			if goInputFile.MatchString(entry.Name()) {
				content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
				fmt.Fprintf(sum, "%q %x %v", entry.Name(), sha256.Sum256(content), err)
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// goIdentify tells these binaries from any that another run has put in the cache since.
func goIdentify(packages []goPackage) string {
	var identity strings.Builder
	for _, pkg := range packages {
		if info, err := os.Stat(pkg.binary); err == nil {
			fmt.Fprintf(&identity, "%d %d;", info.Size(), info.ModTime().UnixNano())
		}
	}
	return identity.String()
}
