package js

import (
	"regexp"
	"strings"

	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/journal"
)

// byHand takes as a test's address the titles of its blocks and its own.
func (i installed) byHand(args []string) journal.ByHand {
	program := []string{"npx", i.name}
	if i.options != nil {
		program[0] = "yarn"
	}
	return func(test driver.Test, titles []string) string {
		file := test.Package
		switch i.name {
		case "jest":
			return driverkit.ShellLine(program, []string{"--runTestsByPath", file, "--testNamePattern=" + wholeName(titles, " ")}, args)
		case "vitest":
			between := " "
			if i.major >= 5 {
				between = " > "
			}
			return driverkit.ShellLine(program, []string{"run", file, "--testNamePattern=" + wholeName(titles, between)}, args)
		case "mocha":
			return driverkit.ShellLine(program, []string{file, "--grep=" + wholeName(titles, " ")}, args)
		}
		if i.major < 22 { // it matches a test's own title alone
			titles = titles[len(titles)-1:]
		}
		return driverkit.ShellLine([]string{"node", "--test", "--test-name-pattern=" + wholeName(titles, " ")}, args, []string{file})
	}
}

var unprintable = regexp.MustCompile(`\p{Cc}`)

func wholeName(titles []string, between string) string {
	name := strings.Join(titles, between)
	return "^" + unprintable.ReplaceAllString(regexp.QuoteMeta(name), "[^]") + "$"
}
