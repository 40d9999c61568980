package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/interpolation"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"
)

// stack is one entry under `stacks`.
type stack struct {
	broker    *broker
	published bool // the host can reach Port

	Name     string
	Compose  []string
	Service  string
	Only     bool // the files hold other services too
	Profiles []string
	Isolate  bool
	Probe    string
	Port     int
	Variable string
	Value    string
}

var composeFile = regexp.MustCompile(`(?i)compose[^/]*(/|/.*/)?[^/]*\.ya?ml$`)

// composeStacks gives a stack for each broker in the repository's compose files. Where several files
// run one broker, that which names it wins, and then that nearest the top.
func (r *repository) composeStacks(ctx context.Context) []stack {
	var found []stack
	for _, file := range r.files {
		if !composeFile.MatchString(file) || strings.Contains(file, ".override.") || !strings.Contains(r.read(file), "services") {
			continue
		}
		files := []string{file}
		if override := strings.TrimSuffix(file, path.Ext(file)) + ".override" + path.Ext(file); r.has[override] {
			files = append(files, override)
		}
		found = append(found, r.stacksIn(ctx, files, r.read)...)
	}
	rank := func(s stack) int {
		if brokerNamedIn(s.Compose[0]) == s.broker {
			return -1
		}
		return strings.Count(s.Compose[0], "/")
	}
	slices.SortStableFunc(found, func(a, b stack) int { return cmp.Compare(rank(a), rank(b)) })
	return found
}

func (r *repository) recipeStacks(ctx context.Context, file string, recipe []byte) []stack {
	found := r.stacksIn(ctx, []string{file}, func(string) string { return string(recipe) })
	for i := range found {
		found[i].Isolate = true
	}
	return found
}

func (r *repository) stacksIn(ctx context.Context, files []string, read func(string) string) []stack {
	project, err := r.loadCompose(ctx, files, read)
	if err != nil {
		r.notef("Passed over %s: %v", files[0], err)
		return nil
	}
	var found []stack
	for _, name := range slices.Sorted(maps.Keys(project.Services)) {
		service := project.Services[name]
		b := brokerInImage(service.Image)
		if b == nil && service.Image == "" {
			b = brokerNamedIn(name)
		}
		if b == nil {
			continue
		}
		env := map[string]string{}
		for variable, value := range service.Environment {
			if value != nil {
				env[variable] = *value
			}
		}
		port, published := clientPort(b, service, env)
		found = append(found, stack{
			broker: b, published: published, Name: b.name, Compose: files, Service: name, Only: len(project.Services) > 1,
			Profiles: service.Profiles[:min(1, len(service.Profiles))], Probe: b.probe, Port: port,
			Variable: b.variable, Value: b.url(fmt.Sprintf("{{address %q %d}}", name, port), env),
		})
	}
	return found
}

// loadCompose reads compose files with every variable unset, so that no secret of this machine's can
// end up in the config.
func (r *repository) loadCompose(ctx context.Context, files []string, read func(string) string) (*types.Project, error) {
	root, err := filepath.Abs(r.root)
	if err != nil {
		return nil, err
	}
	details := types.ConfigDetails{WorkingDir: filepath.Join(root, path.Dir(files[0])), Environment: types.Mapping{}}
	for _, file := range files {
		details.ConfigFiles = append(details.ConfigFiles, types.ConfigFile{Filename: filepath.Join(root, file), Content: []byte(read(file))})
	}
	return loader.LoadWithContext(ctx, details, func(o *loader.Options) {
		o.SetProjectName("confrun", true)
		o.Profiles = []string{"*"}
		o.SkipValidation, o.SkipConsistencyCheck, o.SkipResolveEnvironment, o.SkipInclude = true, true, true, true
		o.Interpolate = &interpolation.Options{TypeCastMapping: o.Interpolate.TypeCastMapping, Substitute: substitute}
	})
}

var requiredVariable = regexp.MustCompile(`\$\{(\w+):?\?[^}]*\}`)

// substitute fills in defaults only. A variable that the file insists on is left empty like any other.
func substitute(text string, _ template.Mapping) (string, error) {
	unset := func(string) (string, bool) { return "", false }
	return template.SubstituteWithOptions(requiredVariable.ReplaceAllString(text, "$${$1}"), unset, template.WithoutLogging)
}

// clientPort gives the service's own port on which the host reaches the broker.
func clientPort(b *broker, service types.ServiceConfig, env map[string]string) (port int, published bool) {
	// Kafka often has a listener for the host on a port of its own, and sends clients to what it advertises.
	advertised := strings.Join(service.Command, " ")
	for variable, value := range env {
		if strings.HasSuffix(variable, "ADVERTISED_LISTENERS") {
			advertised += " " + value
		}
	}
	for _, p := range service.Ports {
		onHost := regexp.MustCompile(`(localhost|127\.0\.0\.1):` + regexp.QuoteMeta(p.Published) + `\b`)
		if b.probe == "kafka" && p.Published != "" && p.Target%1000/10 == 9 && onHost.MatchString(advertised) {
			return int(p.Target), true
		}
	}
	return b.port, service.NetworkMode == "host" ||
		slices.ContainsFunc(service.Ports, func(p types.ServicePortConfig) bool { return int(p.Target) == b.port })
}
