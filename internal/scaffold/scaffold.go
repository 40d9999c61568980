// Package scaffold writes a first confrun.yaml from what a repository already holds.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/confrun/confrun/compose/stacks"
	"github.com/confrun/confrun/internal/report/github"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/suggest"
)

// Options say what to write.
type Options struct {
	Config   string   // the path of the config; its folder is what gets looked at
	Recipes  []string // brokers to add a compose file for
	Workflow bool     // also write an Actions workflow
}

// Result says what Init did. Its paths start as Options.Config does.
type Result struct {
	Written []string
	Kept    []string // they were there already, and are as they were
	Notes   []string // what was found, and what is left to do by hand
}

// Init writes each file that is not there yet.
func Init(ctx context.Context, options Options) (Result, error) {
	root := filepath.Dir(options.Config)
	recipes, err := recipeBrokers(options.Recipes)
	if err != nil {
		return Result{}, err
	}
	repo, err := survey(ctx, root)
	if err != nil {
		return Result{}, err
	}

	type file struct{ path, text string }
	var files []file
	var added []stack
	for _, b := range recipes {
		text, _ := stacks.Recipe(b.name)
		path := "compose/" + b.name + ".yaml"
		files = append(files, file{filepath.Join(root, path), string(text)})
		if _, err := os.Lstat(filepath.Join(root, path)); err != nil {
			added = append(added, repo.recipeStacks(ctx, path, text)...)
		}
	}
	if options.Workflow {
		top, within := checkoutRoot(root)
		files = append(files, file{filepath.Join(top, ".github", "workflows", "conformance.yml"), github.Workflow(within)})
	}
	var config string
	if _, err := os.Lstat(options.Config); err != nil {
		config = render("config", repo.draft(ctx, added))
	} else if len(added) > 0 {
		repo.notef("Add to the stacks in %s:\n%s", options.Config, strings.Trim(render("stacks", added), "\n"))
	}

	result := Result{Notes: repo.notes}
	for _, f := range slices.Insert(files, 0, file{options.Config, config}) {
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

// Recipes lists the brokers that have one.
func Recipes() []string {
	var names []string
	for _, b := range brokers {
		if _, exists := stacks.Recipe(b.name); exists {
			names = append(names, b.name)
		}
	}
	return names
}

func recipeBrokers(names []string) ([]*broker, error) {
	var chosen []*broker
	for _, name := range names {
		at := slices.IndexFunc(brokers, func(b *broker) bool { return strings.EqualFold(b.name, name) })
		if at < 0 || !slices.Contains(Recipes(), brokers[at].name) {
			return nil, fmt.Errorf("there is no recipe for %q; %s", name, suggest.Choices(name, Recipes()))
		}
		if !slices.Contains(chosen, brokers[at]) {
			chosen = append(chosen, brokers[at])
		}
	}
	return chosen, nil
}

// checkoutRoot gives the top of the git checkout that holds dir, where GitHub looks for workflows, and dir's
// path from there. Outside a checkout the top is dir.
func checkoutRoot(dir string) (top, within string) {
	absolute, _ := filepath.Abs(dir)
	found, inCheckout := files.FindAbove(absolute, ".git")
	if !inCheckout {
		return dir, "."
	}
	up, _ := filepath.Rel(absolute, found)
	within, _ = filepath.Rel(found, absolute)
	return filepath.Join(dir, up), filepath.ToSlash(within)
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
