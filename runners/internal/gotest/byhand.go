package gotest

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// byHand gives the command that runs one test, with more flags for its framework.
func (b *binaries) byHand(test driver.Test, flags ...string) string {
	target := test.Package
	if at := slices.IndexFunc(b.packages, func(pkg testPackage) bool { return pkg.importPath == test.Package }); at >= 0 {
		if folder, inside := files.Within(files.Real(b.project.Dir), files.Real(b.packages[at].dir)); inside {
			target = strings.TrimSuffix("./"+filepath.ToSlash(folder), "/.")
		}
	}
	exactly := "^" + strings.ReplaceAll(regexp.QuoteMeta(test.Name), "/", "$/^") + "$"
	return driverkit.ShellLine([]string{"go", "test", target, "-count=1", "-run", exactly}, flags, b.suite.Transport.Args)
}
