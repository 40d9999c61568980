package jvm

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/journal"
)

// typed gives a program as it is typed in the transport's folder.
func typed(s driver.Suite, program string) string {
	if !filepath.IsAbs(program) {
		return program
	}
	name, inside := files.Within(driverkit.Dir(s), program)
	if inside {
		return "./" + name
	}
	return name
}

// classAndMethod gives no method for a failure of the whole class. No tool selects less than a method.
func classAndMethod(test driver.Test) (class, method string) {
	name := strings.TrimSpace(test.Name[:strings.IndexAny(test.Name+"(", rowMarks)])
	dot := strings.LastIndexByte(name, '.')
	if test.Parent || dot < 0 {
		return name, ""
	}
	if class, method = name[:dot], name[dot+1:]; method == "initializationError" || method == "classMethod" {
		method = ""
	}
	return class, method
}

// gradleByHand takes a test's task as its address.
func gradleByHand(s driver.Suite, program string) journal.ByHand {
	return func(test driver.Test, task []string) string {
		class, method := classAndMethod(test)
		return driverkit.ShellLine([]string{typed(s, program)}, task, []string{"--tests", strings.TrimSuffix(class+"."+method, ".")}, s.Transport.Args)
	}
}

// addMavenByHand learns from the folder of each class's report whether Failsafe ran it.
func addMavenByHand(s driver.Suite, program, reports string, tests []driver.Test) {
	ofFailsafe, _ := fs.Glob(os.DirFS(reports), "*@Failsafe-*/TEST-*.xml")
	command := []string{typed(s, program)}
	if modules := s.Transport.Packages; len(modules) > 0 {
		command = append(command, "-pl", strings.Join(modules, ","), "-am")
	}
	for i, test := range tests {
		if test.Status != driver.Failed || test.Parent {
			continue
		}
		class, method := classAndMethod(test)
		outer, _, _ := strings.Cut(class, "$")
		selector := strings.TrimSuffix(class+"#"+method, "#")
		own := []string{"test", "-Dtest=" + selector}
		if slices.ContainsFunc(ofFailsafe, func(path string) bool {
			return strings.HasSuffix(path, "/TEST-"+class+".xml") || strings.HasSuffix(path, "/TEST-"+outer+".xml")
		}) {
			// Failsafe 3 renamed the property.
			own = []string{"verify", "-Dit.test=" + selector, "-Dtest=none", "-Dfailsafe.failIfNoSpecifiedTests=false", "-Dit.failIfNoSpecifiedTests=false"}
		}
		tests[i].ByHand = driverkit.ShellLine(command, own, []string{"-Dsurefire.failIfNoSpecifiedTests=false"}, s.Transport.Args)
	}
}
