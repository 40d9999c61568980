package schedule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/project"
	"github.com/confrun/confrun/internal/record/attempt"
	"github.com/confrun/confrun/internal/sys/memo"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// choosesTools matches the variables by which toolchains and their version managers are found. The tests' other
// variables stay out of a build, which all of a transport's rows share.
var choosesTools = regexp.MustCompile(`^(PATH|GOROOT|GOTOOLCHAIN|VIRTUAL_ENV|JAVA_HOME|(RUSTUP|CARGO|DOTNET|PYENV|UV|NODENV|NVM|VOLTA|JENV|ASDF|MISE)_\w*(HOME|ROOT|VERSION|TOOLCHAIN|PYTHON))$`)

// toolEnv gives, as NAME=value, those of the unit's variables that choose its tools.
func toolEnv(unit plan.Unit) (env []string) {
	templates := map[string]string{}
	if unit.Stack != nil {
		maps.Copy(templates, unit.Stack.Env)
	}
	maps.Copy(templates, unit.Configuration.Env)
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		if !choosesTools.MatchString(name) {
			continue
		}
		// One that needs a running stack cannot choose a toolchain.
		if value, err := plan.Expand(templates[name], map[string]any{"env": os.Getenv}); err == nil {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// settings asks, once for each, which toolchains and images units would run on now.
type settings struct {
	project    *project.Project
	host       *compose.Host
	toolchains memo.Map[string, string]
	images     memo.Map[*plan.Stack, map[string]string]
}

func (s *settings) toolchain(ctx context.Context, unit plan.Unit) (string, error) {
	suite := runners.Suite{Transport: unit.Transport, Root: s.project.Plan.Root, ToolEnv: toolEnv(unit)}
	return s.toolchains.Get(fmt.Sprintf("%s %q %q", unit.Transport.Runner, unit.Transport.Dir, suite.ToolEnv), func() (string, error) {
		ctx, cancel := context.WithTimeout(ctx, s.project.Plan.BuildTimeout) // a version manager may fetch the toolchain first
		defer cancel()
		return runners.Version(ctx, suite)
	})
}

func (s *settings) of(ctx context.Context, unit plan.Unit) (attempt.Setting, error) {
	toolchain, toolchainErr := s.toolchain(ctx, unit)
	images, err := s.images.Get(unit.Stack, func() (map[string]string, error) { return s.host.Images(ctx, unit.Stack) })
	return attempt.Setting{Toolchain: toolchain, Images: images}, cmp.Or(toolchainErr, err)
}
