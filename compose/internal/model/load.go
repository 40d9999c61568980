// Package model reads a user's compose files, and says how one copy of a stack differs from them: as an
// override file where Compose can take one, and otherwise as one whole file.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

// Source says what to read.
type Source struct {
	Files          []string // absolute
	Services, Jobs []string
	Profiles       []string
	// Variables gives those of compose-env, as NAME=value. It may be nil.
	Variables func(getenv func(string) string) []string
}

// SourceOf gives the Source of a stack whose paths start from root.
func SourceOf(root string, stack *plan.Stack) Source {
	source := Source{Services: stack.Services, Jobs: stack.Jobs, Profiles: stack.Profiles, Variables: stack.ComposeVariables}
	for _, file := range stack.Compose {
		source.Files = append(source.Files, files.Resolve(root, file))
	}
	return source
}

func (s Source) variables(getenv func(string) string) []string {
	if s.Variables == nil {
		return nil
	}
	return s.Variables(getenv)
}

func (s Source) environment() []string { return append(os.Environ(), s.variables(os.Getenv)...) }

// Model is the merged and interpolated files, cut down to the services that will run.
type Model struct {
	*types.Project
	// tree keeps the user's own keys and values; Project would add many that Compose 1.29 refuses.
	tree []byte
	jobs []string
	// NamesProject says that the files use the project's name. That is another in each copy, so Compose would
	// not read them as Load did, and no override will do.
	NamesProject bool
}

// Load reads the files as Compose would, with those in COMPOSE_ENV_FILES or else the `.env` beside the first.
func Load(ctx context.Context, source Source) (*Model, error) {
	namesProject := false
	m, err := load(ctx, source, source.environment(), func(o *loader.Options) {
		o.Interpolate.Substitute = func(text string, lookup template.Mapping) (string, error) {
			namesProject = namesProject || strings.Contains(text, consts.ComposeProjectName)
			return template.Substitute(text, lookup)
		}
	})
	if err != nil {
		return nil, cmp.Or(Validate(ctx, source), err)
	}
	if err := checkVariables(ctx, source); err != nil {
		return nil, err
	}
	m.NamesProject = namesProject
	m.Project, err = m.WithServicesEnvironmentResolved(false)
	return m, err
}

// Validate explains a failure by the files' schema, if it can. It is not called beforehand: it takes
// longer than all else in a run on a kept stack, and the user's Compose may know newer keys.
func Validate(ctx context.Context, source Source) error {
	if _, err := load(ctx, source, source.environment(), func(o *loader.Options) { o.SkipValidation = false }); err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), " false schema", " is not a key that Compose knows"))
	}
	return nil
}

const composeEnvFiles = "COMPOSE_ENV_FILES"

// envFiles gives the files that take the place of `.env`. Compose seeks them from the shell's folder.
func envFiles(environment []string) []string {
	files := strings.FieldsFunc(types.NewMapping(environment)[composeEnvFiles], func(r rune) bool { return r == ',' })
	for i := range files {
		files[i], _ = filepath.Abs(files[i])
	}
	return files
}

// ShellEnv makes a Compose that runs in another folder read the files as Load did.
func (s Source) ShellEnv() []string {
	return append(s.variables(os.Getenv), composeEnvFiles+"="+strings.Join(envFiles(s.environment()), ","), "PWD="+os.Getenv("PWD"))
}

func load(ctx context.Context, source Source, environment []string, adjust func(*loader.Options)) (m *Model, err error) {
	defer func() {
		if failure := recover(); failure != nil { // the loader relies on the schema that is skipped
			err = fmt.Errorf("a value has the wrong form: %v", failure)
		}
	}()
	shell, err := cli.NewProjectOptions(source.Files, cli.WithEnv(environment), cli.WithEnvFiles(envFiles(environment)...), cli.WithDotEnv)
	if err != nil {
		return nil, err
	}
	details := types.ConfigDetails{WorkingDir: filepath.Dir(source.Files[0]), ConfigFiles: types.ToConfigFiles(source.Files), Environment: shell.Environment}
	options := []func(*loader.Options){func(o *loader.Options) {
		if name := details.Environment[consts.ComposeProjectName]; name != "" {
			o.SetProjectName(loader.NormalizeProjectName(name), true)
		} else {
			o.SetProjectName(cmp.Or(loader.NormalizeProjectName(filepath.Base(details.WorkingDir)), "default"), false)
		}
		o.Profiles = source.Profiles
		if len(o.Profiles) == 0 {
			o.Profiles = strings.Split(strings.ReplaceAll(details.Environment[consts.ComposeProfiles], " ", ""), ",")
		}
		// A service that does not run may lack its env_file, and Compose checks those that do.
		o.SkipResolveEnvironment, o.SkipConsistencyCheck, o.SkipValidation = true, true, true
	}, adjust}
	dict, err := loader.LoadModelWithContext(ctx, details, options...)
	if err != nil {
		return nil, err
	}
	m = &Model{jobs: source.Jobs}
	if m.tree, err = json.Marshal(dict); err != nil {
		return nil, err
	}
	name, _ := dict["name"].(string)
	if m.Project, err = loader.ModelToProject(dict, loader.ToOptions(&details, options), details); err != nil {
		return nil, err
	}
	m.Name = name
	m.Project, err = choose(m.Project, source)
	return m, err
}

func choose(project *types.Project, source Source) (*types.Project, error) {
	all := project.AllServices()
	chosen := slices.Concat(source.Services, source.Jobs)
	for _, name := range chosen {
		if _, found := all[name]; !found {
			return nil, fmt.Errorf("there is no service %q; the services are %s", name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
		}
	}
	if len(source.Services) == 0 {
		chosen = append(chosen, project.ServiceNames()...)
	}
	if len(chosen) == 0 {
		return nil, errors.New("no service would run: name one under `services`, or its profile under `profiles`")
	}
	project, err := project.WithServicesEnabled(chosen...)
	if err == nil {
		project, err = project.WithSelectedServices(chosen)
	}
	if err != nil {
		return nil, err
	}
	return project.WithoutUnnecessaryResources(), nil
}

// IsJob reports whether a service is meant to exit: it is listed as a job, or another waits for its end.
func (m *Model) IsJob(service string) bool {
	return slices.Contains(m.jobs, service) || slices.ContainsFunc(m.ServiceNames(), func(other string) bool {
		return m.Services[other].DependsOn[service].Condition == types.ServiceConditionCompletedSuccessfully
	})
}

// OnHostNetwork reports whether a service listens on the engine's host itself.
func (m *Model) OnHostNetwork(service string) bool {
	return m.Services[service].NetworkMode == "host"
}

// NetworkOwner is the service that publishes a service's ports: itself, unless it borrows a network.
func (m *Model) NetworkOwner(service string) string {
	if owner, borrowed := strings.CutPrefix(m.Services[service].NetworkMode, types.ServicePrefix); borrowed {
		return owner
	}
	return service
}

// Values gives each value that a variable has, in `.env` or in a service.
func (m *Model) Values(variable string) []string {
	values := []string{m.Environment[variable]}
	for _, service := range m.Services {
		if value := service.Environment[variable]; value != nil {
			values = append(values, *value)
		}
	}
	return values
}
