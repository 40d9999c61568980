package workflow

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/plan"
)

// suite is the config's transports of one language.
type suite struct {
	language *language // nil if it is not known
	runners  []string
	dirs     []string

	builds        bool // each transport has a `build` of its own
	asksToolchain bool // for `sources: auto`
	unmeasured    bool // a runner gives no coverage
}

// transport is as much of one as the set-up depends on. plan.Load cannot read a config that is not written yet.
type transport struct {
	Runner, Dir string
	Sources     words
	Build       words
}

// words is a list, of which a single item needs no brackets.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

func readSuites(request Request, repo *repository) ([]suite, error) {
	if filepath.Base(request.Config) != plan.FileName {
		return nil, fmt.Errorf("the workflow runs a config named %s; give %s that name, in a folder of its own if need be", plan.FileName, request.Config)
	}
	text := []byte(request.Text)
	if len(text) == 0 {
		text, _ = os.ReadFile(request.Config) // with no config, the set-up is left to the user
	}
	var config struct{ Transports map[string]transport }
	_ = yaml.Unmarshal(text, &config) // the plan job reports a broken one
	if len(config.Transports) == 0 {
		return []suite{{unmeasured: true}}, nil
	}
	var suites []suite
	for _, name := range slices.Sorted(maps.Keys(config.Transports)) {
		t := config.Transports[name]
		dir := path.Join(repo.directory, t.Dir)
		language := languageOf(t.Runner, repo, dir)
		at := slices.IndexFunc(suites, func(s suite) bool { return s.language == language })
		if at < 0 {
			at, suites = len(suites), append(suites, suite{language: language, builds: true})
		}
		s := &suites[at]
		if !slices.Contains(s.dirs, dir) {
			s.dirs = append(s.dirs, dir)
		}
		s.runners = append(s.runners, t.Runner)
		s.builds = s.builds && len(t.Build) > 0
		s.asksToolchain = s.asksToolchain || slices.Contains(t.Sources, "auto") && slices.Contains([]string{"go", "gradle", "nextest"}, t.Runner)
		s.unmeasured = s.unmeasured || !slices.Contains(measuringRunners, t.Runner)
	}
	return suites, nil
}
