// Package scaffold writes a first confrun.yaml from what a repository already holds.
package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/confrun/confrun/compose/stacks"
	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/survey"
	"github.com/confrun/confrun/internal/scaffold/workflow"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/suggest"
)

// Options say what to write.
type Options struct {
	Config   string   // the path of the config; its folder is what gets looked at
	Recipes  []string // brokers to add a compose file for
	Workflow bool     // also write an Actions workflow
	Uses     string   // the copy of confrun that it calls
	Force    bool     // replace the files that an earlier Init wrote

	Paths []string // look for tests only under these
	Suite string   // take the behaviours from the tests that this file or folder defines

	Reports  []string      // take the tests from these files or folders
	Discover bool          // take them from a run of the suite
	Budget   time.Duration // for each part of that run
	Args     []string      // the runner's own flags
	// Progress is told what that run is doing.
	Progress func(format string, args ...any)

	unhurried bool // write none of the settings that only a second run could prove
}

// Result says what Init did. Its paths start as Options.Config does.
type Result struct {
	Written []string
	Kept    []string // they were there already, and are as they were
	Notes   []string // what was found, and what is left to do by hand
	// Problems say why discovery did not show that the config works, and what to do.
	Problems []string
	Ran      bool // the tests are known from a run
	Named    bool // the new config has behaviours
}

// file is one to write.
type file struct{ path, text string }

// Init writes each file that is not there yet, and none until it knows what goes into all of them.
func Init(ctx context.Context, options Options) (Result, error) {
	s := &scaffolding{Options: options, root: filepath.Dir(options.Config)}
	var err error
	if s.recipes, err = recipeBrokers(options.Recipes); err != nil {
		return Result{}, err
	}
	s.findEarlier()
	_, absent := os.Lstat(options.Config)
	isNew := absent != nil || s.Force && slices.Contains(s.earlier, filepath.Base(s.Config))
	if !isNew && (s.ran() || s.Force || s.Suite != "" || len(s.Paths) > 0) {
		return Result{Kept: []string{options.Config}}, nil
	}
	if err := s.open(ctx); err != nil {
		return Result{}, err
	}
	var d draft
	if isNew {
		d, err = s.firstConfig(ctx)
	} else {
		s.stacksToAdd(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	config := ""
	if isNew {
		config = render("config", d)
	}
	drafted, err := s.files(ctx, d, config)
	if err != nil {
		return Result{}, err
	}
	result := Result{Notes: s.repo.Notes, Problems: s.problems, Ran: s.ran(), Named: len(d.Classes) > 0}
	for _, f := range drafted {
		if s.Force && isOurs(f.path, f.text) {
			if err := os.Remove(f.path); err != nil {
				return result, err
			}
		}
		switch err := create(f.path, f.text); {
		case errors.Is(err, fs.ErrExist):
			result.Kept = append(result.Kept, f.path)
		case err != nil:
			return result, err
		default:
			result.Written = append(result.Written, f.path)
		}
	}
	return result, nil
}

// scaffolding is one run of Init.
type scaffolding struct {
	Options
	root, realRoot string
	suitePath      string   // Suite, from the root
	earlier        []string // the files that an earlier Init wrote or this one may, from the root
	repo           *survey.Repository
	recipes        []*broker.Broker
	services       []*survey.Service
	seen           observation
	problems       []string
}

func (s *scaffolding) files(ctx context.Context, d draft, config string) ([]file, error) {
	all := []file{{s.Config, config}}
	for _, b := range lists.Added(slices.Clone(s.recipes), broker.All...) {
		// A recipe that was asked for has no text only if its file exists.
		if service := cmp.Or(s.service(b), &survey.Service{}); service.Recipe != "" && d.uses(service) || slices.Contains(s.recipes, b) {
			all = append(all, file{filepath.Join(s.root, survey.RecipePath(b)), service.Recipe})
		}
	}
	if !s.Workflow {
		return all, nil
	}
	drafted, notes, err := workflow.Draft(ctx, workflow.Request{Config: s.Config, Text: config, Uses: s.Uses})
	for _, f := range drafted {
		all = append(all, file{f.Path, f.Text})
	}
	s.repo.Notes = append(s.repo.Notes, notes...)
	return all, err
}

func (s *scaffolding) findEarlier() {
	for _, name := range append(lists.Mapped(broker.All, survey.RecipePath), filepath.Base(s.Config)) {
		if isOurs(filepath.Join(s.root, name), render("config", draft{})) {
			s.earlier = append(s.earlier, name)
		}
	}
}

// isOurs reports whether a file starts as the text does, or as a compose file that Init writes.
func isOurs(path, text string) bool {
	const longestHeading = 200
	head, err := files.Head(path, longestHeading)
	first, _, _ := strings.Cut(strings.ReplaceAll(string(head), "\r", ""), "\n")
	texts := []string{text}
	for _, name := range Recipes() {
		recipe, _ := stacks.Recipe(name)
		texts = append(texts, string(recipe))
	}
	return err == nil && (strings.HasPrefix(first, survey.CopiedHeading) || slices.ContainsFunc(texts, func(text string) bool { return strings.HasPrefix(text, first+"\n") }))
}

// open reads the repository, as it was before any files that are to be replaced.
func (s *scaffolding) open(ctx context.Context) (err error) {
	var hidden []string
	if s.Force {
		hidden = s.earlier
	}
	if s.repo, err = survey.Open(ctx, s.root, hidden); err != nil {
		return err
	}
	absolute, _ := filepath.Abs(s.root)
	s.realRoot = files.Real(absolute)
	fromRoot := func(path string) (string, error) {
		absolute, _ := filepath.Abs(path)
		name, inside := files.Within(s.realRoot, files.Real(absolute))
		if _, err := os.Stat(path); err != nil || !inside {
			return "", fmt.Errorf("%s is no file or folder in %s; the runner's own flags go after `--`", path, s.realRoot)
		}
		return name, nil
	}
	for _, path := range s.Paths {
		name, err := fromRoot(path)
		if err != nil {
			return err
		}
		s.repo.Paths = append(s.repo.Paths, name)
	}
	if s.Suite != "" {
		s.suitePath, err = fromRoot(s.Suite)
	}
	return err
}

// firstConfig finds the suite, its stacks and its tests, and gives a config that is known to load.
func (s *scaffolding) firstConfig(ctx context.Context) (d draft, err error) {
	var tests []test
	if len(s.Reports) > 0 {
		tests, err = s.reported()
	} else {
		err = s.chooseSuite()
	}
	if err != nil {
		return d, err
	}
	s.repo.Pass(s.Args)
	mayRun := s.Discover || s.Force && len(s.Reports) == 0
	s.services = s.repo.Services(ctx, s.recipes, mayRun)
	if mayRun {
		if tests, err = s.discover(ctx); err != nil {
			return d, err
		}
	}
	if !s.ran() {
		tests = s.listed()
	}
	matrix, others, tests := s.infer(tests)
	if s.Suite != "" && len(matrix.Classes) == 0 {
		if !s.ran() {
			return d, fmt.Errorf("the sources alone show no behaviours in %s; add --discover", s.Suite)
		}
		chosen := s.Suite
		s.Suite = ""
		return d, fmt.Errorf("%s defines no test that ran and can be a behaviour; run `%s` to list the candidates", chosen, s.commandWith("--force"))
	}
	if d, err = s.draft(matrix, tests); err != nil {
		return d, err
	}
	s.checkConfig(d, matrix, tests)
	if err := s.chooseSources(ctx, d, tests); err != nil {
		return d, err
	}
	if err := s.speedUp(ctx, &d, tests); err != nil {
		return d, err
	}
	s.explain(d, matrix, tests)
	s.offer(matrix, others, tests)
	_, err = s.load(d)
	return d, err
}

func (s *scaffolding) chooseSuite() error {
	if s.repo.ChooseSuite(s.Args); len(s.repo.Projects) > 0 {
		return nil
	}
	const none = "no tests for go, dotnet, gradle, maven, nextest, pytest, jest, vitest, mocha or node"
	if len(s.Paths) > 0 {
		return fmt.Errorf("found %s under %s", none, strings.Join(s.Paths, ", "))
	}
	if s.Discover {
		return errors.New("found " + none + "; run the suite yourself, and pass its JUnit or TRX report with --report")
	}
	s.repo.Notef("Found %s: set the transport's runner or its command.", none)
	s.repo.Assume(nil)
	return nil
}

// stacksToAdd wires the recipes that were asked for beside a config that exists.
func (s *scaffolding) stacksToAdd(ctx context.Context) {
	if len(s.recipes) > 0 {
		s.repo.ChooseSuite(s.Args)
		s.services = slices.DeleteFunc(s.repo.Services(ctx, s.recipes, false), func(service *survey.Service) bool {
			return service.Recipe == "" || !slices.Contains(s.recipes, service.Broker)
		})
	}
	s.repo.Notes = nil // they explain a config, and none is written
	var added []stack
	for _, service := range s.services {
		added = append(added, stackOf(service))
	}
	if len(added) > 0 {
		s.repo.Notef("Add to the stacks in %s:\n%s", s.Config, strings.Trim(render("stacks", added), "\n"))
	}
}

// Recipes lists the brokers that have one.
func Recipes() []string {
	var names []string
	for _, b := range broker.All {
		if _, exists := stacks.Recipe(b.Name); exists {
			names = append(names, b.Name)
		}
	}
	return names
}

func recipeBrokers(names []string) ([]*broker.Broker, error) {
	var chosen []*broker.Broker
	for _, name := range names {
		if !slices.Contains(Recipes(), strings.ToLower(name)) {
			return nil, fmt.Errorf("there is no recipe for %q; %s", name, suggest.Choices(name, Recipes()))
		}
		chosen = lists.Added(chosen, broker.Named(strings.ToLower(name)))
	}
	return chosen, nil
}

// create writes a new file whole or not at all. It fails with fs.ErrExist on anything at that path,
// a broken link included.
func create(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("cannot make a folder for %s: %s", path, err.Error())
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
