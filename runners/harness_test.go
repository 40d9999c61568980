package runners_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/runnerinfo"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

func TestMain(m *testing.M) {
	testenv.StartJVMsQuickly()
	m.Run()
}

// contractSuite is a project in a temporary folder, built with its real toolchain.
type contractSuite struct {
	runners.Suite
	built runners.Built
}

// contractProject copies a folder beneath internal, if one is named, and writes files over it.
func contractProject(t *testing.T, transport plan.Transport, fixture string, files map[string]string) *contractSuite {
	t.Helper()
	root := filepath.Join(t.TempDir(), "a project")
	if fixture != "" {
		if err := os.CopyFS(root, os.DirFS(filepath.Join("internal", fixture))); err != nil {
			t.Fatal(err)
		}
	}
	testenv.WriteFiles(t, root, files)
	if isJavaScript(transport.Runner) {
		testenv.LinkNodeModules(t, filepath.Dir(root))
	}
	transport.Name, transport.Dir = "broker", cmp.Or(transport.Dir, ".")
	suite := runners.Suite{
		Transport: &transport, Root: root, Scratch: t.TempDir(), Cache: t.TempDir(), Processes: t.TempDir(), Daemon: &runners.Daemon{Dir: t.TempDir()},
	}
	t.Cleanup(suite.Daemon.End)
	return &contractSuite{Suite: suite}
}

func openLog(t *testing.T) *os.File {
	t.Helper()
	log, err := os.OpenFile(filepath.Join(t.TempDir(), "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if log.Close(); t.Failed() {
			t.Log(logs.Clean(logs.Tail(log.Name(), 40), 6000))
		}
	})
	return log
}

func (s *contractSuite) build(t *testing.T) (err error) {
	t.Helper()
	s.built, err = runners.Build(t.Context(), s.Suite, openLog(t))
	return err
}

func (s *contractSuite) mustBuild(t *testing.T) *contractSuite {
	t.Helper()
	if err := s.build(t); err != nil {
		t.Fatal(err)
	}
	return s
}

// contractAttempt is one run. Its zero values are generous.
type contractAttempt struct {
	names  []string
	taken  []string // by other units. If there are any, this is a rest unit, and names are its Within
	budget time.Duration
	limit  int64  // of the log
	word   string // CONTRACT_WORD, which the test "passes" wants to be "given"
}

type contractResult struct {
	runners.Report
	log     string
	results string
	marked  bool // a test made the file that CONTRACT_MARK names
}

const contractLogLimit = 1 << 20

var contractSought = []*regexp.Regexp{regexp.MustCompile(`^harness: `), regexp.MustCompile(`first try`)}

// try makes an attempt, and checks that it leaves no process.
func (s *contractSuite) try(t *testing.T, attempt contractAttempt) (contractResult, error) {
	t.Helper()
	unit := plan.Unit{
		Transport: s.Transport, Configuration: &plan.Configuration{}, Class: &plan.Class{},
		Budget: cmp.Or(attempt.budget, 8*time.Minute),
	}
	separator := map[bool]string{true: "/", false: "."}[runnerinfo.Named(s.Transport.Runner).GoNames]
	for _, name := range attempt.names {
		unit.Expected = append(unit.Expected, plan.Expectation{Behaviour: name, Count: 1, Pattern: plan.Pattern{Text: name, Separator: separator}})
	}
	if attempt.taken != nil {
		unit.Rest = &plan.Rest{Within: unit.Patterns()}
		for _, name := range attempt.taken {
			unit.Rest.Taken = append(unit.Rest.Taken, plan.Taken{Pattern: plan.Pattern{Text: name, Separator: separator}})
		}
	}
	mark, log, results := filepath.Join(t.TempDir(), "mark"), openLog(t), t.TempDir()
	report, err := s.built.Run(t.Context(), runners.Request{
		Unit: unit, Log: log, LogLimit: cmp.Or(attempt.limit, contractLogLimit), Results: results, Sought: contractSought,
		Env: []string{"PYTHONDONTWRITEBYTECODE=", "CONTRACT_MARK=" + mark, "CONTRACT_WORD=" + cmp.Or(attempt.word, "given")},
	})
	if left := processesWith(t, "CONTRACT_MARK="+mark); len(left) > 0 {
		t.Errorf("processes were left: %q", left)
	}
	_, absent := os.Stat(mark)
	return contractResult{report, log.Name(), results, absent == nil}, err
}

func (s *contractSuite) run(t *testing.T, attempt contractAttempt) contractResult {
	t.Helper()
	result, err := s.try(t, attempt)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// processesWith lists the processes that have variable in their environment.
func processesWith(t *testing.T, variable string) []string {
	t.Helper()
	testenv.NeedTool(t, "ps")
	table, err := exec.Command("ps", "axeww", "-o", "pid,command").Output()
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for line := range strings.Lines(string(table)) {
		if strings.Contains(line, variable) {
			found = append(found, line[:min(len(line), 60)])
		}
	}
	return found
}

// ending names the trouble that a judge would see first.
func (r contractResult) ending() string {
	switch {
	case r.TimedOut != "":
		return "timed-out"
	case r.LogLimit != "":
		return "log-limit"
	case r.Crashed != "":
		return "crashed"
	case r.ExitCode != 0:
		return "exit non-zero"
	}
	return "exit 0"
}

// leaves gives "name status" for each leaf, in order of name and with prefix taken off.
func (r contractResult) leaves(prefix string) []string {
	var leaves []string
	for _, test := range r.Tests {
		status := [...]string{"open", "passed", "failed", "skipped"}[test.Status]
		if test.Retried {
			status = "retried"
		}
		if name, found := strings.CutPrefix(test.Name, prefix); !test.Parent {
			leaves = append(leaves, map[bool]string{false: "(outside) "}[found]+name+" "+status)
		}
	}
	slices.Sort(leaves)
	return leaves
}

func (r contractResult) want(t *testing.T, ending, prefix string, leaves ...string) {
	t.Helper()
	if r.ending() != ending || !slices.Equal(r.leaves(prefix), leaves) {
		t.Errorf("got %s with %q, want %s with %q\n%+v", r.ending(), r.leaves(prefix), ending, leaves, r.Report)
	}
}

// wantMatches takes "name: what it said" for each match, in order of name.
func (r contractResult) wantMatches(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, match := range r.Matches {
		got = append(got, match.Test+": "+match.Said)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got the matches %q, want %q", got, want)
	}
}

func (r contractResult) test(t *testing.T, name string) runners.Test {
	t.Helper()
	at := slices.IndexFunc(r.Tests, func(test runners.Test) bool { return test.Name == name })
	if at < 0 {
		t.Fatalf("%s is not in %+v", name, r.Report)
	}
	return r.Tests[at]
}

// projectFiles describes each file of a project, but for Gradle's own records, which it locks, and the
// superclasses that it unpacks under random names.
func projectFiles(t *testing.T, root string) []string {
	t.Helper()
	files := map[string]bool{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".gradle" {
			return cmp.Or(err, fs.SkipDir)
		}
		info, err := entry.Info()
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), "jar_extract_") {
			files[fmt.Sprint(path[len(root):], " ", info.ModTime())] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(maps.Keys(files))
}

// needTools skips a test of real toolchains in a short run, or where one is missing.
func needTools(t *testing.T, programs ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs a real toolchain")
	}
	testenv.NeedTool(t, programs...)
}
