package survey

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/scaffold/broker"
	"github.com/confrun/confrun/internal/scaffold/declared"
	"github.com/confrun/confrun/internal/scaffold/lists"
)

// CopiedHeading starts a compose file that init made of a project's own containers.
const CopiedHeading = "# Written by `confrun init` from "

// composeService is a container, as a compose file spells it.
type composeService struct {
	Image       string            `yaml:"image"`
	Entrypoint  []string          `yaml:"entrypoint,omitempty,flow"`
	Command     []string          `yaml:"command,omitempty"`
	NetworkMode string            `yaml:"network_mode,omitempty"`
	Remote      bool              `yaml:"x-confrun-remote,omitempty"`
	Ports       []string          `yaml:"ports,omitempty"`
	Environment map[string]string `yaml:"environment,omitempty"`
	Volumes     []string          `yaml:"volumes,omitempty"`
}

// containerServices gives a service for each broker that CI, tox.ini, a script or a README starts without a compose file.
func (r *Repository) containerServices(ctx context.Context) (found []*Service) {
	containers := slices.Clone(r.declared.Containers)
	slices.SortStableFunc(containers, func(a, b *declared.Container) int { return compareBools(a.InProse, b.InProse) })
	for _, c := range containers {
		b := broker.InImage(c.Image)
		if b == nil {
			b = cmp.Or(append(broker.NamedIn(c.Name+" "+c.Image), nil)...)
		}
		if b == nil || len(c.Ports) == 0 && !c.HostNetwork || sampleWords.In(strings.TrimSuffix(c.File, ".md")) && !strings.HasPrefix(c.File, ".") {
			continue
		}
		// What else the job starts, as ZooKeeper beside Kafka, may be what the broker needs.
		company := lists.Kept(c.Job.Containers, func(other *declared.Container) bool {
			return other == c || other.Name != "" && broker.InImage(other.Image) == nil && len(broker.NamedIn(other.Name+" "+other.Image)) == 0
		})
		text := composeText(c.File, company, b.Name)
		for _, s := range r.servicesIn(ctx, []string{RecipePath(b)}, func(string) string { return text }) {
			if s.Name == cmp.Or(c.Name, b.Name) {
				s.Start = lists.Mapped(company, func(c *declared.Container) string { return cmp.Or(c.Name, b.Name) })
				s.Recipe, s.From, s.Among, s.inProse = text, c.File, false, c.InProse
				found = append(found, s)
			}
		}
	}
	return found
}

func compareBools(a, b bool) int {
	rank := map[bool]int{true: 1}
	return cmp.Compare(rank[a], rank[b])
}

// composeText gives a compose file that lies one folder down, and publishes only on loopback.
func composeText(from string, containers []*declared.Container, unnamed string) string {
	literal := func(text string) string { return strings.ReplaceAll(text, "$", "$$") }
	services := map[string]composeService{}
	for _, c := range containers {
		s := composeService{Image: c.Image, Entrypoint: c.Entrypoint, Command: lists.Mapped(c.Command, literal), Environment: c.Env}
		if c.HostNetwork {
			s.NetworkMode = "host"
		} else {
			s.Remote, s.Ports = len(c.Ports) > 0, lists.Mapped(c.Ports, onLoopback)
		}
		for _, mount := range c.Volumes {
			if rest, isOwn := strings.CutPrefix(mount, "./"); isOwn {
				s.Volumes = append(s.Volumes, "../"+rest)
			}
		}
		services[cmp.Or(c.Name, unnamed)] = s
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(map[string]any{"services": services}) // these types always can be
	return CopiedHeading + from + ".\n" + text.String()
}

func onLoopback(port string) string {
	parts := strings.Split(strings.TrimSuffix(port, "/tcp"), ":")
	if len(parts) == 1 {
		return "127.0.0.1::" + parts[0]
	}
	return "127.0.0.1:" + strings.Join(parts[len(parts)-2:], ":")
}
