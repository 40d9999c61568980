package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// RemoteKey is set to true on a service to let its loopback ports be published on all addresses of a remote engine.
const RemoteKey = "x-confrun-remote"

// Changes says how one copy of a stack differs from the files.
type Changes struct {
	Name        string // its Compose project
	Labels      map[string]string
	ImagePrefix string // for a built image that the file does not name
	ImageLabels map[string]string
	Isolate     bool
	Host        string // on which a remote engine publishes ports; "" for this machine
	// Gateway says that Host is the engine's own bridge, which only that machine and its containers reach.
	Gateway bool
	// FreePort chooses host ports. The engine would choose anew each time that a container restarts.
	FreePort func() (int, error)
}

// ImageName is the name of a service's built image, if the file gives none.
func (c Changes) ImageName(service string) string { return c.ImagePrefix + ":" + service }

type object = map[string]any

type sections struct{ Services, Networks, Volumes, Secrets, Configs, Models map[string]object }

// apply gives the files as one copy has them, and for each service the keys that its new ports and names changed.
func (m *Model) apply(c Changes) (tree sections, moved map[string]object, err error) {
	decoder := json.NewDecoder(bytes.NewReader(m.tree))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return tree, nil, err
	}
	moves := moves{host: c.Host, ports: map[int]int{}, inner: m.innerNames()}
	for _, name := range m.ServiceNames() {
		if tree.Services[name] == nil {
			return tree, nil, fmt.Errorf("service %s is empty", name)
		}
		service, out := m.Services[name], tree.Services[name]
		trimHooks(out)
		if err := c.renderPorts(service, out, moves.ports); err != nil {
			return tree, nil, err
		}
		c.renderService(service, out)
		if m.IsJob(name) && (service.Restart == types.RestartPolicyAlways || service.Restart == types.RestartPolicyUnlessStopped) {
			out["restart"] = types.RestartPolicyNo // or it would run again and again beside the tests
		}
	}
	moved = map[string]object{}
	for name, service := range m.Services {
		if moved[name] = moves.readvertise(service); c.Isolate {
			m.rename(service, tree.Services[name], moved[name], c.Name)
		}
		maps.Copy(tree.Services[name], moved[name])
	}
	tree.Networks, tree.Volumes = m.renderResources(only(tree.Networks, m.Networks), c), m.renderResources(only(tree.Volumes, m.Volumes), c)
	return tree, moved, nil
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// trimHooks takes out what the loader copied from a service into its hooks, where Compose may refuse it.
func trimHooks(service object) {
	hooks, _ := service["pre_start"].([]any)
	for _, hook := range hooks {
		keys, _ := hook.(object)
		maps.DeleteFunc(keys, func(key string, value any) bool {
			return !slices.Contains([]string{"command", "user", "privileged", "working_dir"}, key) && asJSON(value) == asJSON(service[key])
		})
	}
}

// Render writes one whole compose file for a copy, in a syntax that Compose 1.29 and later all take.
func (m *Model) Render(c Changes) ([]byte, error) {
	tree, _, err := m.apply(c)
	if err != nil {
		return nil, err
	}
	for _, config := range tree.Configs {
		if config["content"] != nil {
			delete(config, "environment")
		}
	}
	for _, secret := range tree.Secrets {
		delete(secret, types.SecretConfigXValue)
	}
	file := map[string]map[string]object{
		"services": only(tree.Services, m.Services),
		"networks": tree.Networks,
		"volumes":  tree.Volumes,
		"secrets":  only(tree.Secrets, m.Secrets),
		"configs":  only(tree.Configs, m.Configs),
		"models":   only(tree.Models, m.Models),
	}
	maps.DeleteFunc(file, func(_ string, section map[string]object) bool { return len(section) == 0 })
	text, err := json.Marshal(file)
	return literal(text), err
}

// literal keeps Compose from interpolating what is already interpolated.
func literal(text []byte) []byte { return bytes.ReplaceAll(text, []byte("$"), []byte("$$")) }

func only[T any](section map[string]object, used map[string]T) map[string]object {
	kept := map[string]object{}
	for key := range used {
		kept[key] = merged(section[key], nil) // a key with no settings may be null in the files
	}
	return kept
}

func (c Changes) renderPorts(service types.ServiceConfig, out object, moved map[int]int) error {
	var ports []string
	for _, port := range service.Ports {
		published := port.Published
		switch {
		case service.GetScale() > 1 && c.Isolate:
			published = ""
		case service.GetScale() > 1:
		case c.Isolate || published == "" || published == "0":
			old := fixedPort(port)
			free := moved[old] // the same port on two addresses or protocols stays one port
			if free == 0 {
				var err error
				if free, err = c.FreePort(); err != nil {
					return err
				}
			}
			if old != 0 {
				moved[old] = free
			}
			published = strconv.Itoa(free)
		}
		if address, moves := c.reachable(service, port); moves {
			if port.HostIP = address; !c.Isolate && fixedPort(port) != 0 {
				moved[fixedPort(port)] = fixedPort(port) // a broker must advertise the new address
			}
		}
		text := fmt.Sprintf("%s:%d/%s", net.JoinHostPort(port.HostIP, published), port.Target, port.Protocol)
		if text = strings.TrimLeft(text, ":"); !slices.Contains(ports, text) { // both loopbacks may have become one address
			ports = append(ports, text)
		}
	}
	set(out, "ports", ports, len(ports))
	return nil
}

// reachable gives an address in place of the engine's loopback, if confrun cannot reach that. Only a
// service that asks for it is opened to other machines.
func (c Changes) reachable(service types.ServiceConfig, port types.ServicePortConfig) (address string, moves bool) {
	switch {
	case c.Host == "" || !net.ParseIP(port.HostIP).IsLoopback():
		return "", false
	case c.Gateway:
		return c.Host, true
	}
	return "0.0.0.0", service.Extensions[RemoteKey] == true
}

// renderService undoes the long forms that the loader made and Compose 1.29 lacks.
func (c Changes) renderService(service types.ServiceConfig, out object) {
	for _, key := range []string{"profiles", "env_file", "label_file", "develop"} {
		delete(out, key)
	}
	if service.PullPolicy == types.PullPolicyMissing {
		delete(out, "pull_policy") // the default, under a name that 1.29 lacks
	}
	out["labels"] = merged(service.Labels, c.Labels)
	set(out, "environment", service.Environment, len(service.Environment))

	dependencies := object{}
	for name, dependency := range service.DependsOn {
		dependencies[name] = object{"condition": dependency.Condition}
		if !dependency.Required {
			dependencies[name] = object{"condition": dependency.Condition, "required": false}
		}
	}
	set(out, "depends_on", dependencies, len(dependencies))

	if volumes, ok := out["volumes"].([]any); ok {
		for i, volume := range service.Volumes {
			// Only the short form tells all versions to create a missing host path.
			if bind := volume.Bind; volume.Type == types.VolumeTypeBind && bind != nil && bool(bind.CreateHostPath) && bind.Recursive == "" {
				volumes[i] = volume.String()
			}
		}
	}
	var devices []string
	for _, device := range service.Devices {
		devices = append(devices, strings.TrimRight(device.Source+":"+device.Target+":"+device.Permissions, ":"))
	}
	set(out, "devices", devices, len(devices))
	hosts := slices.Sorted(slices.Values(service.ExtraHosts.AsList(":")))
	set(out, "extra_hosts", hosts, len(hosts))

	if build, ok := out["build"].(object); ok && service.Image == "" {
		// Named after the copy, as by default, each run would leave an image.
		out["image"] = c.ImageName(service.Name)
		build["labels"] = merged(service.Build.Labels, c.ImageLabels)
	}
}

func (m *Model) renderResources(section map[string]object, c Changes) map[string]object {
	for key, resource := range section {
		if external, _ := resource["external"].(bool); external {
			continue
		}
		if name, _ := resource["name"].(string); c.Isolate || !m.isFixed(key, name) {
			resource["name"] = c.Name + "_" + key
		}
		var labels types.Labels
		if resource["labels"] != nil {
			_ = labels.DecodeMapstructure(resource["labels"]) // the loader has decoded them before
		}
		resource["labels"] = merged(labels, c.Labels)
	}
	return section
}

func merged[V any](users, ours map[string]V) map[string]V {
	both := map[string]V{}
	maps.Copy(both, users)
	maps.Copy(both, ours)
	return both
}

func set(out object, key string, value any, length int) {
	if out[key] = value; length == 0 {
		delete(out, key)
	}
}
