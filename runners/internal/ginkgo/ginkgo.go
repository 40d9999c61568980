// Package ginkgo reads Ginkgo's JSON report, and names each spec as if it were a subtest.
package ginkgo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
	"github.com/confrun/confrun/runners/internal/results/seek"
)

// maxReport bounds memory. A report holds all that the specs wrote to GinkgoWriter.
const maxReport = 256 << 20

type report struct {
	SuiteDescription           string
	SuiteConfig                struct{ DryRun bool }
	SuiteHasProgrammaticFocus  bool
	SpecialSuiteFailureReasons []string
	SpecReports                []spec
}

// spec is a spec, or a node of the whole suite such as BeforeSuite.
type spec struct {
	ContainerHierarchyTexts            []string
	LeafNodeType, LeafNodeText, State  string
	CapturedGinkgoWriterOutput         string
	RunTime                            time.Duration
	NumAttempts, MaxMustPassRepeatedly int
	Failure                            failure
	AdditionalFailures                 []additional // those of earlier attempts, and of clean-up
}

type additional struct {
	State   string
	Failure failure
}

type failure struct {
	Message, ForwardedPanic, FailureNodeType string
	FailureNodeContainerIndex                int
	Location                                 struct {
		FileName   string
		LineNumber int
	}
}

func load(path string) (report, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxReport {
		return report{}, errors.New("it passes the limit of 256 MiB")
	}
	data, err := os.ReadFile(path)
	var suites [1]report
	if err == nil {
		err = json.Unmarshal(data, &suites)
	}
	return suites[0], err
}

func (s spec) titles() []string {
	return append(slices.Clone(s.ContainerHierarchyTexts), s.LeafNodeText)
}

func join(first, separator string, titles []string) string {
	return strings.Join(append([]string{first}, slices.DeleteFunc(slices.Clone(titles), func(title string) bool { return title == "" })...), separator)
}

func nameOf(test string, titles []string) string {
	underscore := func(r rune) rune {
		if unicode.IsSpace(r) {
			return '_'
		}
		return r
	}
	return logs.Clean(strings.Map(underscore, join(test, "/", titles)), driver.MaxMessage)
}

// SkipFlags leaves out the specs that a dry run's report lists and takes does not. Ginkgo joins them to the user's own filters.
func SkipFlags(path, test string, takes func(name string) bool) []string {
	listed, _ := load(path)
	wanted := map[string]bool{}
	var texts, flags []string
	for _, s := range listed.SpecReports {
		if text := join(listed.SuiteDescription, " ", s.titles()); s.LeafNodeType == "It" {
			texts, wanted[text] = append(texts, text), wanted[text] || takes(nameOf(test, s.titles()))
		}
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return wanted[text] })
	for i := range texts {
		texts[i] = regexp.QuoteMeta(texts[i])
	}
	const most = 8 // arguments, so that they fit on a command line
	for part := driverkit.Fitting(texts); len(part) > 0 && len(flags) < most; part = driverkit.Fitting(texts) {
		flags, texts = append(flags, "-ginkgo.skip=^(?:"+strings.Join(part, "|")+")$"), texts[len(part):]
	}
	return flags
}

// Read gives the specs that ran beneath a test, and the first failure of a node of the whole suite. byHand gives the
// command that runs that test with one more flag.
func Read(path string, test driver.Test, root string, selection driverkit.Selection, sought []*regexp.Regexp, byHand func(flag string) string) (specs driver.Report, own driver.Test, err error) {
	ran, err := load(path)
	switch {
	case err != nil:
		return specs, own, err
	case ran.SuiteConfig.DryRun:
		return specs, own, errors.New("it is that of a dry run")
	case len(ran.SpecReports) > driver.MaxTests:
		return specs, own, driver.ErrTooManyTests
	}
	for _, s := range ran.SpecReports {
		result := s.result(root)
		result.Name, result.Package = nameOf(test.Name, s.titles()), test.Package
		if result.Status == driver.Failed && s.LeafNodeType == "It" {
			result.ByHand = byHand("-ginkgo.focus=^" + regexp.QuoteMeta(join(ran.SuiteDescription, " ", s.titles())) + "$")
		}
		if result.Overran {
			specs.TimedOut = cmp.Or(specs.TimedOut, result.Name+driver.Overran+": "+result.Message)
		}
		if result.Status == driver.Failed || result.Status == driver.Skipped || result.Retried {
			specs.Matches = append(specs.Matches, seek.Of(result.Name, s.search(sought))...)
		}
		switch {
		case s.LeafNodeType != "It":
			if result.Status == driver.Failed {
				own = cmp.Or(own, result)
			}
			continue
		case result.Status == driver.Skipped && !selection.Takes(result.Name):
			specs.FilteredOut = append(specs.FilteredOut, result.Name)
			continue
		case result.Imposed && selection.Rest && ran.SuiteHasProgrammaticFocus:
			specs.Crashed = "a focus, such as FIt, kept " + result.Name + " from running; remove the focus"
		}
		// Ginkgo puts a BeforeAll or an AfterAll down to whichever spec was first or last.
		for i, one := range s.failures() {
			if result.Status != driver.Failed || !strings.Contains(one.Failure.FailureNodeType, "All") {
				continue
			}
			container := spec{State: one.State, Failure: one.Failure}.result(root)
			container.Package, container.Parent, container.ByHand = test.Package, true, result.ByHand
			container.Name = nameOf(test.Name, s.ContainerHierarchyTexts[:min(one.Failure.FailureNodeContainerIndex+1, len(s.ContainerHierarchyTexts))])
			specs.Tests = append(specs.Tests, container)
			if i == 0 && one.Failure.FailureNodeType == "BeforeAll" {
				result.Status, result.Imposed = driver.Skipped, true
			} else if i == 0 {
				result = driver.Test{Name: result.Name, Package: result.Package, Status: driver.Passed, Duration: result.Duration}
			}
		}
		if result.Status == driver.Failed && slices.Contains(cleanUps, s.Failure.FailureNodeType) {
			cleanUp := result
			cleanUp.Name, cleanUp.Parent = "(clean-up after "+result.Name+")", true
			if selection.Rest && !selection.Takes(cleanUp.Name) { // it would be put down to another unit
				specs.Crashed = cmp.Or(specs.Crashed, "the clean-up after "+result.Name+" failed: "+result.Message)
			}
			specs.Tests = append(specs.Tests, cleanUp)
			result = driver.Test{Name: result.Name, Package: result.Package, Status: driver.Passed, Duration: result.Duration}
		}
		specs.Tests = append(specs.Tests, result)
	}
	if slices.Contains(ran.SpecialSuiteFailureReasons, "Suite Timeout Elapsed") {
		specs.TimedOut = cmp.Or(specs.TimedOut, "Ginkgo stopped the suite at its time limit")
	}
	return specs, own, nil
}

// cleanUps are the nodes that follow each spec. Where the first failure is theirs, the spec itself has not failed.
var cleanUps = []string{"AfterEach", "JustAfterEach", "ReportAfterEach", "DeferCleanup (Each)"}

var reporterOverran = regexp.MustCompile(`^\s*\[TIMEDOUT\] in \[Report(?:Before|After)\w+\] - `)

// UnreportedLimit finds in a run's output the one time limit that the report leaves out: that of a reporting node,
// once its spec has failed. It gives a sentence, or nothing.
func UnreportedLimit(output io.Reader) string {
	seeker := seek.New([]*regexp.Regexp{reporterOverran})
	_, _ = io.Copy(seeker, output) // the log has been read once already
	for _, match := range seeker.Take() {
		return "a reporting node" + driver.Overran + ": " + match.Said
	}
	return ""
}

// search looks in the spec's own words, which the log has only with Ginkgo's marks before them.
func (s spec) search(sought []*regexp.Regexp) []driver.Match {
	seeker := seek.New(sought)
	for _, one := range s.failures() {
		fmt.Fprintf(seeker, "%s\n%s\n", one.Failure.Message, one.Failure.ForwardedPanic)
	}
	fmt.Fprint(seeker, s.CapturedGinkgoWriterOutput)
	return seeker.Take()
}

func (s spec) failures() []additional {
	return append([]additional{{s.State, s.Failure}}, s.AdditionalFailures...)
}

var passedOver = regexp.MustCompile(`^$|^Spec skipped because an? `)

func (s spec) result(root string) driver.Test {
	test, cause := driver.Test{Duration: s.RunTime}, s.Failure
	all := s.failures()
	switch limit := slices.IndexFunc(all, func(a additional) bool { return a.State == "timedout" }); {
	case limit >= 0:
		test.Overran, cause = true, all[limit].Failure
	case s.State == "passed":
		test.Status, test.Retried, cause = driver.Passed, s.NumAttempts > 1 && s.MaxMustPassRepeatedly == 0, all[min(1, len(all)-1)].Failure
	case s.State == "pending":
		test.Status, cause.Message = driver.Skipped, "pending"
	case s.State == "skipped":
		test.Status, test.Imposed = driver.Skipped, len(all) > 1 || passedOver.MatchString(cause.Message)
		cause.Message = cmp.Or(cause.Message, "Ginkgo passed over it, for a focus, a filter or an earlier failure")
	case s.State != "interrupted":
		test.Status = driver.Failed
	}
	test.File, test.Line = cause.Location.FileName, cause.Location.LineNumber
	if relative, inside := files.Within(root, test.File); inside && test.File != "" {
		test.File = relative
	}
	test.Message = strings.Join(strings.Fields(logs.Clean(cause.Message+" "+cause.ForwardedPanic, driver.MaxMessage)), " ")
	return test
}
