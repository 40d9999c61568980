package js

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// survey asks a framework which files it would run. All paths are absolute.
type survey struct {
	ask     func(dir string, args []string, env ...string) (string, error)
	plugins string
	dir     string
	answer  string   // the file to which the framework or a plugin writes
	args    []string // the transport's, or none
}

// untaken gives the files that no claim takes. It asks with the transport's args, which stand for those of the project's
// `test` script, and without them, since they may be the very thing that narrows the transport.
func (i installed) untaken(ctx context.Context, a driverkit.Attempt, claims []plan.Claim) ([]string, error) {
	s := survey{plugins: i.plugins, dir: a.RealDir(), answer: filepath.Join(a.Results, "survey"), args: a.Transport.Args}
	defer os.Remove(s.answer)
	s.ask = func(dir string, args []string, env ...string) (string, error) {
		if err := os.WriteFile(s.answer, nil, 0o644); err != nil {
			return "", err
		}
		env = append(env, "CONFRUN_SURVEY="+s.answer, "CONFRUN_JS_TOOL="+i.manifest, nodeOptions(a.Env, i.options...))
		return a.Ask(ctx, dir, slices.Concat(i.program, args), env...)
	}
	untaken, err := i.unclaimed(s, claims)
	if err == nil && len(s.args) > 0 {
		s.args = nil
		if plain, failure := i.unclaimed(s, claims); !driverkit.Refused(failure) { // a tool that needs its args runs nothing without them
			untaken, err = append(untaken, plain...), failure
		}
	}
	for at, file := range untaken {
		if untaken[at], _ = files.Within(s.dir, file); i.name == "jest" { // which takes regular expressions
			untaken[at] = strings.ReplaceAll(regexp.QuoteMeta(untaken[at]), `\.`, ".")
		}
	}
	return untaken, err
}

func (f framework) unclaimed(s survey, claims []plan.Claim) ([]string, error) {
	left, err := f.list(s, s.dir, nil)
	if err != nil {
		return nil, err
	}
	for _, claim := range joined(claims) {
		_, above := files.Within(claim.Dir, s.dir)
		reaches := func(file string) bool {
			_, inside := files.Within(claim.Dir, file)
			return inside || above || slices.ContainsFunc(claim.Packages, func(entry string) bool { return strings.HasPrefix(entry, "..") })
		}
		if !slices.ContainsFunc(left, reaches) {
			continue
		}
		asked := s
		if claim.Dir != s.dir {
			asked.args = nil // their paths lead from the transport's own folder
		}
		taken, err := f.list(asked, claim.Dir, claim.Packages)
		if err != nil {
			return nil, err
		}
		slices.Sort(taken)
		left = slices.DeleteFunc(left, func(file string) bool {
			_, isTaken := slices.BinarySearch(taken, file)
			return isTaken
		})
	}
	if len(left) == 0 || f.holdingTests == nil {
		return left, nil
	}
	return f.holdingTests(s, left)
}

// joined makes one claim of those that list packages in one folder, so that the framework is asked once for them.
func joined(claims []plan.Claim) (all []plan.Claim) {
	for _, claim := range claims {
		at := slices.IndexFunc(all, func(other plan.Claim) bool {
			return other.Dir == claim.Dir && (len(other.Packages) == 0) == (len(claim.Packages) == 0)
		})
		if at < 0 {
			all = append(all, claim)
		} else {
			all[at].Packages = slices.Concat(all[at].Packages, claim.Packages)
		}
	}
	return all
}

func (s survey) listJest(dir string, packages []string) (paths []string, err error) {
	output, err := s.ask(dir, slices.Concat(packages, s.args, []string{"--listTests", "--json", "--watchman=false", "--onlyFailures=false"}))
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(output) { // its config may print too
		if strings.HasPrefix(line, "[") && json.Unmarshal([]byte(line), &paths) == nil {
			return paths, nil
		}
	}
	return nil, errors.New("jest gave no list of its files")
}

func (s survey) listVitest(dir string, packages []string) (paths []string, err error) {
	if _, err := s.ask(dir, slices.Concat([]string{"list"}, packages, s.args, []string{"--filesOnly", "--no-cache", "--json=" + s.answer})); err != nil {
		return nil, err
	}
	var listed []struct{ File string }
	answer, _ := os.ReadFile(s.answer)
	if err := json.Unmarshal(answer, &listed); err != nil {
		return nil, fmt.Errorf("vitest's list of its files cannot be read: %w", err)
	}
	for _, entry := range listed {
		paths = append(paths, entry.File)
	}
	return paths, nil
}

func (s survey) listMocha(dir string, packages []string) ([]string, error) {
	output, err := s.ask(dir, slices.Concat(packages, s.args, s.mochaFlags()))
	if driverkit.Refused(err) && strings.Contains(output, "No test files found") {
		return nil, nil
	}
	return s.answered(err)
}

func (s survey) loadMocha(paths []string) ([]string, error) {
	wanted, _ := json.Marshal(paths) // strings always can be
	question := s.answer + ".files"
	if err := os.WriteFile(question, wanted, 0o644); err != nil {
		return nil, err
	}
	defer os.Remove(question)
	_, err := s.ask(s.dir, slices.Concat(s.args, s.mochaFlags()), "CONFRUN_SURVEY_LOADS="+question)
	return s.answered(err)
}

func (s survey) mochaFlags() []string {
	return []string{"--require=" + filepath.Join(s.plugins, "mocha-survey.cjs"), "--no-parallel", "--no-watch"}
}

// listNode matches packages by itself, since node refuses a list in which a file is missing.
func (s survey) listNode(dir string, packages []string) ([]string, error) {
	if len(packages) == 0 {
		_, err := s.ask(dir, slices.Concat(s.nodeFlags(), s.args))
		return s.answered(err)
	}
	var paths []string
	for _, entry := range packages {
		paths = append(paths, files.Resolve(dir, entry))
		for _, pattern := range []string{entry, entry + "/**"} {
			matches, _ := doublestar.FilepathGlob(files.Resolve(dir, pattern)) // a malformed pattern takes nothing
			paths = append(paths, matches...)
		}
	}
	return paths, nil
}

// loadNode also gives a script that fails with no use of node:test, which node counts as a test.
func (s survey) loadNode(paths []string) ([]string, error) {
	_, err := s.ask(s.dir, slices.Concat(s.nodeFlags(), s.args, paths), "CONFRUN_SURVEY_LOADS=1")
	return s.answered(err)
}

func (s survey) nodeFlags() []string {
	return []string{"--test", "--require=" + filepath.Join(s.plugins, "node-survey.cjs")}
}

// answered gives the paths that a plugin wrote, one to a line.
func (s survey) answered(failure error) ([]string, error) {
	if failure != nil {
		return nil, failure
	}
	answer, err := os.ReadFile(s.answer)
	return strings.FieldsFunc(string(answer), func(r rune) bool { return r == '\n' }), err
}
