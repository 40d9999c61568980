package junittrx

import (
	"regexp"
	"strings"

	"github.com/confrun/confrun/runners/internal/driver"
)

// The names of failures that belong to no test or class. They hold no separator, so that no behaviour's pattern takes them.
const (
	CleanUp       = "a test's clean-up"
	SharedFixture = "a shared fixture"
)

// FailureOf gives the failure of a fixture, from the test on which its framework put the error.
func FailureOf(owner string, test driver.Test) driver.Test {
	message := strings.TrimPrefix(test.Name+": "+test.Message, ": ")
	return driver.Test{Name: owner, Status: driver.Failed, Parent: true, File: test.File, Line: test.Line, Message: bounded(message, driver.MaxMessage)}
}

// cleanUpName matches the usual names of a method that cleans up, for where nothing else tells.
var cleanUpName = regexp.MustCompile(`(?i)^(?:tear_?down|clean_?up|dispose|close|after(?:each|test|method)?)(?:async)?$`)

// fixture names what failed, where a JUnit report shows that the first error of a test is not its own.
func (f fault) fixture(test string) string {
	switch {
	case strings.HasPrefix(f.message, "failed on teardown with "): // pytest
		return CleanUp
	case strings.HasPrefix(f.message, "failed on setup with "): // pytest, whose report does not say how widely it is shared
		return "a fixture"
	}
	own, _, _ := strings.Cut(f.body, "Suppressed: ")
	own, _, _ = strings.Cut(own, "Caused by: ")
	called := ""
	for _, frame := range javaFrame.FindAllStringSubmatch(own, -1) {
		if !javaLibrary.MatchString(frame[1]) {
			called = frame[1][strings.LastIndexByte(frame[1], '.')+1:]
		}
	}
	if method := test[:strings.IndexAny(test+"(", "([")]; cleanUpName.MatchString(called) && !strings.HasSuffix(method, "."+called) {
		return CleanUp
	}
	return ""
}
