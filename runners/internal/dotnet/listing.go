package dotnet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// discover lists the tests' names, by which filters are made exact. Where that fails, as when an
// adapter needs the stack to list its tests, filters stay as the grammar alone allows.
func (b *built) discover(ctx context.Context, builder driverkit.Builder) {
	b.owners = map[string]int{}
	for i, assembly := range b.assemblies { // one by one, since a listing does not say which is whose
		names, _ := b.list(assembly, builder.Scratch, func(argv []string) (string, error) {
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			return builder.Run(ctx, argv...)
		})
		for _, name := range names {
			b.owners[name] = i
		}
		if b.names = append(b.names, names...); len(names) == 0 {
			b.unlisted = append(b.unlisted, assembly)
		}
	}
	slices.Sort(b.names)
	b.names = slices.Compact(b.names)
}

func (b *built) list(assembly, folder string, run func(argv []string) (string, error)) ([]string, error) {
	list := filepath.Join(folder, "dotnet-tests.txt")
	defer os.Remove(list)
	argv := []string{"dotnet", "test", assembly, "--ListFullyQualifiedTests", "--ListTestsTargetPath:" + list}
	if _, err := run(slices.Concat(argv, b.adapters, b.settingsFile, []string{"--"}, b.settings)); err != nil {
		return nil, err
	}
	data, _ := os.ReadFile(list) // absent when there are no tests
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' }), nil
}

// withoutTests names an assembly in which VSTest finds no test, even with the stack up. VSTest itself takes that for success.
func (b *built) withoutTests(ctx context.Context, a driverkit.Attempt) string {
	for _, assembly := range b.unlisted {
		names, err := b.list(assembly, a.Results, func(argv []string) (string, error) { return a.Ask(ctx, driverkit.Dir(a.Suite), argv, env...) })
		switch name := filepath.Base(assembly); {
		case err != nil:
			return logs.Clean(fmt.Sprintf("VSTest cannot list the tests of %s: %v", name, err), driver.MaxMessage)
		case len(names) == 0:
			return "VSTest finds no test in " + name + "; add its framework's adapter to the project (xunit.runner.visualstudio, " +
				"NUnit3TestAdapter or MSTest.TestAdapter), set `platform`, or take the project out of `packages`"
		}
	}
	return ""
}
