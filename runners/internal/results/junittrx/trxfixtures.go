package junittrx

import (
	"regexp"
	"strings"
)

// The frameworks of .NET put a fixture's failure on the tests that use it. Their words, or the trace, tell whose it is.

// ofClass stands for the test's class, whose name is known only at the end of the file.
const ofClass = "class"

// fixtureWords are how each framework starts the message of a fixture's failure.
var fixtureWords = []struct {
	owner string
	words *regexp.Regexp
}{
	{SharedFixture, startsWith(
		`\[Test (?:Collection|Assembly) Cleanup Failure`, `(?:Collection|Assembly) fixture type '`, // xUnit
		`Assembly (?:Initialization|initialize|[Cc]leanup) method `, // MSTest
	)},
	{ofClass, startsWith(
		`\[Test Class Cleanup Failure`, `Class fixture type '`, // xUnit
		`Class (?:Initialization|initialize|[Cc]leanup) method `, // MSTest
	)},
	{CleanUp, startsWith(
		`\[Test (?:Case |Method )?Cleanup Failure`, // xUnit
		`TearDown : `,                                                                                        // NUnit
		`TestCleanup method `, `Error calling Test Cleanup method `, `(?:Global test|Test) cleanup method '`, // MSTest
	)},
}

// startsWith allows for the type that xUnit puts first, and for the aggregate in which it adds that a fixture is missing.
func startsWith(words ...string) *regexp.Regexp {
	return regexp.MustCompile(`\A(?:Xunit\.Sdk\.\w+ : |System\.AggregateException : One or more errors occurred\. \()?(?:` + strings.Join(words, "|") + `)`)
}

var (
	nunitFixture  = regexp.MustCompile(`\A(?:Setup|TearDown) failed for test fixture (.+)`)
	staticSetUp   = regexp.MustCompile(`The type initializer for '([^']+)' threw an exception`)
	dotnetFrame   = regexp.MustCompile(`^\s*at ([^(]+)\(`)
	dotnetLibrary = regexp.MustCompile(`^(?:System\.|Microsoft\.|Xunit\.|NUnit\.|InvokeStub_|ReflectionAbstractionExtensions\.)`)
	stateMachine  = regexp.MustCompile(`<([^<>]+)>d__\d+\S*\.MoveNext$`)
)

// clues is what a failure's message and trace say of whose it is.
type clues struct {
	owner    string // as the framework's words have it
	oneTime  bool   // NUnit's OneTimeSetUp, of the class or of a whole namespace
	tornDown bool   // NUnit's TearDown threw, whether or not the test had failed
	static   string // a type whose static set-up threw
	called   string // the method that the framework called: the outermost of the user's in the first error's trace
	asTest   bool   // the trace goes on as only that of a test's method does, when xUnit invokes or awaits it
}

func cluesOf(said trxOutput) (c clues) {
	for _, fixture := range fixtureWords {
		if fixture.words.MatchString(said.message) {
			return clues{owner: fixture.owner}
		}
	}
	c.oneTime = strings.HasPrefix(said.message, "OneTimeSetUp: ")
	c.tornDown = strings.Contains(said.message, "TearDown : ")
	if match := staticSetUp.FindStringSubmatch(said.message); match != nil {
		c.static = bounded(match[1], maxName)
	}
	for line := range strings.Lines(said.trace) {
		frame := dotnetFrame.FindStringSubmatch(line)
		switch {
		case c.called != "" && (strings.HasPrefix(line, "----- Inner Stack Trace") || strings.HasPrefix(line, "--TearDown")):
			return c
		case frame != nil && !dotnetLibrary.MatchString(frame[1]):
			c.called, c.asTest = bounded(stateMachine.ReplaceAllString(frame[1], "$1"), maxName), false
		case strings.HasPrefix(line, "--- End of stack trace"), frame != nil && strings.HasSuffix(frame[1], "_Method"):
			c.asTest = true
		}
	}
	return c
}

// blame names the fixture that failed, or nothing where the failure is the test's own or that of its own set-up.
func (c clues) blame(test trxDefinition) string {
	class, _, _ := strings.Cut(strings.ReplaceAll(test.class, "+", "."), "(")
	method, _, _ := strings.Cut(test.method, "(")
	called := c.called[strings.LastIndexByte(c.called, '.')+1:]
	isSetUp := called == "ctor" || called == "InitializeAsync"
	inClass := strings.HasPrefix(c.called, class+".")
	switch {
	case c.owner == ofClass && test.class != "", c.static != "" && strings.ReplaceAll(c.static, "+", ".") == class:
		return test.class
	case c.owner == ofClass:
		return SharedFixture
	case c.owner != "":
		return c.owner
	case c.called == "", method == "", namesMethod(c.called, method):
		return ""
	case c.tornDown, cleanUpName.MatchString(called):
		return CleanUp
	case inClass && (isSetUp || strings.Contains(method, " ")): // older writers give the display name for the method
		return ""
	case isSetUp:
		return SharedFixture
	case test.xunit && !c.asTest: // a method that hands on another's task leaves no frame
		return "a fixture or a clean-up"
	}
	return ""
}

// namesMethod allows for what compilers add to the name of a generic method or of a closure.
func namesMethod(frame, method string) bool {
	_, rest, found := strings.Cut(frame+"\n", "."+method)
	return found && strings.ContainsAny(rest[:1], "\n[@") || strings.HasSuffix(frame, "."+method)
}
