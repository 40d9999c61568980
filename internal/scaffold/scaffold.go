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
	"github.com/confrun/confrun/internal/sys/suggest"
)

// Options say what to write.
type Options struct {
	Config   string   // the path of the config; its folder is what gets looked at
	Recipes  []string // brokers to add a compose file for
	Workflow bool     // also write an Actions workflow
	Uses     string   // the copy of confrun that it calls

	Reports  []string      // take the tests from these files or folders
	Discover bool          // take them from a run of the suite
	Budget   time.Duration // for each part of that run
	Args     []string      // the runner's own flags
	// Progress is told what that run is doing.
	Progress func(format string, args ...any)
}

// Result says what Init did. Its paths start as Options.Config does.
type Result struct {
	Written []string
	Kept    []string // they were there already, and are as they were
	Notes   []string // what was found, and what is left to do by hand
	Named   bool     // the new config has behaviours
}

// file is one to write.
type file struct{ path, text string }

// Init writes each file that is not there yet, and none until it knows what goes into all of them.
func Init(ctx context.Context, options Options) (Result, error) {
	root := filepath.Dir(options.Config)
	recipes, err := recipeBrokers(options.Recipes)
	if err != nil {
		return Result{}, err
	}
	_, absent := os.Lstat(options.Config)
	if absent == nil && (options.Discover || len(options.Reports) > 0) {
		return Result{Kept: []string{options.Config}}, nil
	}
	repo, err := survey.Open(ctx, root)
	if err != nil {
		return Result{}, err
	}
	s := &scaffolding{Options: options, repo: repo, recipes: recipes}
	var config string
	if absent != nil {
		config, err = s.firstConfig(ctx)
	} else {
		s.stacksToAdd(ctx)
	}
	result := Result{Notes: repo.Notes, Named: s.named}
	if err != nil {
		return result, err
	}

	files := []file{{options.Config, config}}
	for _, b := range lists.Added(slices.Clone(recipes), broker.All...) {
		// A recipe that was asked for has no text only if its file exists.
		if text := cmp.Or(s.service(b), &survey.Service{}).Recipe; text != "" || slices.Contains(recipes, b) {
			files = append(files, file{filepath.Join(root, survey.RecipePath(b)), text})
		}
	}
	if options.Workflow {
		drafted, notes, err := workflow.Draft(ctx, workflow.Request{Config: options.Config, Text: config, Uses: options.Uses})
		if err != nil {
			return result, err
		}
		for _, f := range drafted {
			files = append(files, file{f.Path, f.Text})
		}
		result.Notes = append(result.Notes, notes...)
	}
	for _, f := range files {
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
	repo     *survey.Repository
	recipes  []*broker.Broker
	services []*survey.Service
	named    bool
}

// firstConfig finds the suite, its stacks and its tests, and gives a config that is known to load.
func (s *scaffolding) firstConfig(ctx context.Context) (string, error) {
	var tests []test
	var err error
	if len(s.Reports) > 0 {
		tests, err = s.reported()
	} else {
		err = s.chooseSuite()
	}
	if err != nil {
		return "", err
	}
	s.repo.Pass(s.Args)
	s.services = s.repo.Services(ctx, s.recipes)
	if s.Discover {
		if tests, err = s.discover(ctx); err != nil {
			return "", err
		}
	} else if len(s.Reports) == 0 {
		tests = s.listed()
	}
	matrix, tests := s.infer(tests)
	d, err := s.draft(matrix, tests)
	if err != nil {
		return "", err
	}
	s.named = len(d.Classes) > 0
	s.explain(d, matrix, tests)
	return render("config", d), nil
}

func (s *scaffolding) chooseSuite() error {
	if s.repo.ChooseSuite(s.Args); len(s.repo.Projects) > 0 {
		return nil
	}
	const none = "no tests for go, dotnet, gradle, maven, nextest, pytest, jest, vitest, mocha or node"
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
		s.services = slices.DeleteFunc(s.repo.Services(ctx, s.recipes), func(service *survey.Service) bool {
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
