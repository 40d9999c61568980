package survey

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/interpolation"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/declared"
	"github.com/confrun/confrun/internal/scaffold/lists"
	"github.com/confrun/confrun/internal/scaffold/words"
)

var (
	composeFile = regexp.MustCompile(`(?i)compose[^/]*(/|/.*/)?[^/]*\.ya?ml$`)
	jobWords    = words.Of("init setup create provision bootstrap")
)

// composeServices gives the services of the repository's compose files, the likeliest first: those in a file that
// CI names, then in one that is named for their broker, and then those nearest the top. An example's files count only in an example's project.
func (r *Repository) composeServices(ctx context.Context) []*Service {
	var found []*Service
	for _, file := range r.files {
		if !composeFile.MatchString(file) && !r.startedByCI(file) || strings.HasPrefix(file, ".github/workflows/") || strings.Contains(file, ".override.") || !strings.Contains(r.Read(file), "services") {
			continue
		}
		if sampleWords.In(path.Dir(file)) && !r.startedByCI(file) && !slices.ContainsFunc(r.Projects, func(p *Project) bool { return p.Dir != "." && inside(p.Dir, file) }) {
			continue
		}
		files := []string{file}
		if override := strings.TrimSuffix(file, path.Ext(file)) + ".override" + path.Ext(file); r.has[override] {
			files = append(files, override)
		}
		found = append(found, r.servicesIn(ctx, files, r.Read)...)
	}
	rank := func(s *Service) int {
		if slices.Contains(broker.NamedIn(s.Compose[0]), s.Broker) {
			return len(s.Compose[0]) - maxFiles
		}
		return strings.Count(s.Compose[0], "/")
	}
	slices.SortStableFunc(found, func(a, b *Service) int {
		return cmp.Or(compareBools(r.startedByCI(b.Compose[0]), r.startedByCI(a.Compose[0])), cmp.Compare(rank(a), rank(b)))
	})
	return found
}

// startedByCI reports whether CI gives a file to Compose.
func (r *Repository) startedByCI(file string) bool {
	return strings.HasSuffix(file, "ml") && slices.ContainsFunc(r.declared.CI, func(c declared.Command) bool {
		return (slices.Contains(c.Words, "compose") || c.Words[0] == "docker-compose") &&
			slices.ContainsFunc(c.Words, func(word string) bool { return path.Join(c.Dir, word) == file })
	})
}

// servicesIn gives one service for each broker in the files, and one for anything else that publishes a port.
func (r *Repository) servicesIn(ctx context.Context, files []string, read func(string) string) []*Service {
	project, err := r.loadCompose(ctx, files, read)
	if err != nil {
		r.Notef("Passed over %s: %v", files[0], err)
		return nil
	}
	var found []*Service
	var jobs []types.ServiceConfig
	for _, name := range slices.Sorted(maps.Keys(project.Services)) {
		service := project.Services[name]
		b := brokerIn(service)
		if len(service.Ports) == 0 && len(service.DependsOn) > 0 && jobWords.In(name) {
			jobs = append(jobs, service)
			continue
		} else if b == nil {
			continue
		}
		s := &Service{
			Broker: b, Compose: files, Name: name, Label: b.Name, Among: len(project.Services) > 1, Profiles: service.Profiles[:min(1, len(service.Profiles))],
			published: map[int]Target{}, environment: map[string]string{},
		}
		for variable, value := range service.Environment {
			if value != nil {
				s.environment[variable] = *value
			}
		}
		s.Port, s.reachable = clientPort(b, service, s.environment)
		s.chooseListener(service)
		b = s.Broker
		if at := slices.IndexFunc(found, func(first *Service) bool { return first.Broker == b }); at < 0 {
			found = append(found, s)
		} else if first := found[at]; s.reachable && (!first.reachable || s.Port == b.Port && first.Port != b.Port && b.Listeners != nil) {
			s.Start, s.published, s.Ports, s.Fixed, found[at] = first.Start, first.published, first.Ports, first.Fixed, s
		} else {
			s = first
		}
		s.Start = append(s.Start, name)
		for _, port := range service.Ports {
			s.Ports = append(s.Ports, Target{name, int(port.Target)})
			if number, err := strconv.Atoi(port.Published); err == nil {
				s.published[number], s.Fixed = Target{name, int(port.Target)}, append(s.Fixed, number)
			}
		}
		if service.NetworkMode == "host" {
			s.Fixed = lists.Added(s.Fixed, hostPorts(service, b)...)
		}
	}
	for _, s := range found {
		for _, job := range jobs {
			if _, follows := job.DependsOn[s.Name]; follows {
				s.Jobs = append(s.Jobs, job.Name)
			}
		}
	}
	return found
}

// chooseListener picks what to probe. Where the usual port is not published, clients use that one too.
func (s *Service) chooseListener(service types.ServiceConfig) {
	s.Listener = broker.Listener{Port: s.Port, Probe: s.Broker.Probe}
	for _, l := range s.Broker.Listeners {
		if strings.Contains(service.Image, l.Image) && slices.ContainsFunc(service.Ports, func(p types.ServicePortConfig) bool { return int(p.Target) == l.Port }) {
			if s.Listener = l; !s.reachable {
				s.Port, s.reachable = l.Port, true
				// It serves nothing but another broker's protocol, as Artemis may for MQTT.
				if other := broker.OnPort(l.Port); other != nil && other != s.Broker && other.Probe == l.Probe && len(service.Ports) == 1 {
					s.Broker, s.Label = other, s.Name
				}
			}
			return
		}
	}
}

var portOption = regexp.MustCompile(`--port[= ](\d+)`)

// hostPorts gives the ports of a service on the host's network: those in its command, or else the usual one.
func hostPorts(service types.ServiceConfig, b *broker.Broker) []int {
	ports := lists.Mapped(allCaptured(portOption, strings.Join(service.Command, " ")), func(text string) int {
		port, _ := strconv.Atoi(text)
		return port
	})
	if len(ports) == 0 {
		return []int{b.Port}
	}
	return ports
}

// brokerIn gives the broker that a service runs. A service that init does not know stands for itself if it publishes
// a port, and so is started only if the tests name that port.
func brokerIn(service types.ServiceConfig) *broker.Broker {
	if b := broker.InImage(service.Image); b != nil && !otherEmulator(service.Command) {
		return b
	}
	named := broker.NamedIn(service.Name + " " + service.Image)
	for _, port := range service.Ports {
		if b := broker.OnPort(int(port.Target)); b != nil && (slices.Contains(named, b) || b.KnownByPort()) {
			return b
		}
	}
	switch {
	case len(named) > 0 && service.Image == "":
		return named[0]
	case len(service.Ports) > 0:
		return &broker.Broker{Name: service.Name, Probe: "tcp", Port: int(service.Ports[0].Target)}
	}
	return nil
}

// otherEmulator reports whether a command of Google's image starts an emulator of something other than Pub/Sub.
func otherEmulator(command []string) bool {
	text := strings.Join(command, " ")
	return strings.Contains(text, "gcloud") && !strings.Contains(text, "pubsub")
}

// loadCompose reads compose files with every variable unset, so that no secret of this machine's can
// end up in the config.
func (r *Repository) loadCompose(ctx context.Context, files []string, read func(string) string) (*types.Project, error) {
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
func clientPort(b *broker.Broker, service types.ServiceConfig, env map[string]string) (port int, published bool) {
	// Kafka often has a listener for the host on a port of its own, and sends clients to what it advertises.
	advertised := strings.Join(service.Command, " ")
	for variable, value := range env {
		if strings.HasSuffix(variable, "ADVERTISED_LISTENERS") {
			advertised += " " + value
		}
	}
	for _, p := range service.Ports {
		onHost := regexp.MustCompile(`(localhost|127\.0\.0\.1):` + regexp.QuoteMeta(p.Published) + `\b`)
		if b.Probe == "kafka" && p.Published != "" && p.Target%1000/10 == 9 && onHost.MatchString(advertised) {
			return int(p.Target), true
		}
	}
	if len(service.Ports) == 1 && regexp.MustCompile(fmt.Sprintf(`port[= ](\S*:)?%d\b`, service.Ports[0].Target)).MatchString(advertised) {
		return int(service.Ports[0].Target), true
	}
	return b.Port, service.NetworkMode == "host" ||
		slices.ContainsFunc(service.Ports, func(p types.ServicePortConfig) bool { return int(p.Target) == b.Port })
}
