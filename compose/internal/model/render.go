package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// Copy says how one copy of a stack differs from the files.
type Copy struct {
	Name        string // its Compose project
	Labels      map[string]string
	ImagePrefix string // for a built image that the file does not name
	ImageLabels map[string]string
	Isolate     bool
	Host        string // on which a remote engine publishes ports; "" for this machine
	// FreePort chooses host ports. The engine would choose anew each time that a container restarts.
	FreePort func() (int, error)
}

// ImageName is the name of a service's built image, if the file gives none.
func (c Copy) ImageName(service string) string { return c.ImagePrefix + ":" + service }

type object = map[string]any

// Render writes the compose file of one copy.
func (m *Model) Render(c Copy) ([]byte, error) {
	var tree struct{ Services, Networks, Volumes, Secrets, Configs, Models map[string]object }
	decoder := json.NewDecoder(bytes.NewReader(m.tree))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	moves := moves{host: c.Host, ports: map[int]int{}, inner: m.innerNames()}
	for _, name := range m.Services() {
		if tree.Services[name] == nil {
			return nil, fmt.Errorf("service %s is empty", name)
		}
		service, out := m.project.Services[name], tree.Services[name]
		if err := c.renderPorts(service, out, moves.ports); err != nil {
			return nil, err
		}
		c.renderService(service, out)
		if m.IsJob(name) && (service.Restart == types.RestartPolicyAlways || service.Restart == types.RestartPolicyUnlessStopped) {
			delete(out, "restart") // or it would run again and again beside the tests
		}
	}
	if c.Isolate {
		for name, service := range m.project.Services {
			moves.readvertise(service, tree.Services[name])
			m.rename(service, tree.Services[name], c.Name)
		}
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
		"services": only(tree.Services, m.project.Services),
		"networks": m.renderResources(only(tree.Networks, m.project.Networks), c),
		"volumes":  m.renderResources(only(tree.Volumes, m.project.Volumes), c),
		"secrets":  only(tree.Secrets, m.project.Secrets),
		"configs":  only(tree.Configs, m.project.Configs),
		"models":   only(tree.Models, m.project.Models),
	}
	maps.DeleteFunc(file, func(_ string, section map[string]object) bool { return len(section) == 0 })
	text, err := json.Marshal(file)
	// Compose interpolates again, and all is already interpolated.
	return bytes.ReplaceAll(text, []byte("$"), []byte("$$")), err
}

func only[T any](section map[string]object, used map[string]T) map[string]object {
	kept := map[string]object{}
	for key := range used {
		kept[key] = object{}
		maps.Copy(kept[key], section[key])
	}
	return kept
}

func (c Copy) renderPorts(service types.ServiceConfig, out object, moved map[int]int) error {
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
		host := ""
		switch {
		case strings.Contains(port.HostIP, ":"):
			host = "[" + port.HostIP + "]:" + published + ":"
		case port.HostIP != "":
			host = port.HostIP + ":" + published + ":"
		case published != "":
			host = published + ":"
		}
		ports = append(ports, fmt.Sprintf("%s%d/%s", host, port.Target, port.Protocol))
	}
	set(out, "ports", ports, len(ports))
	return nil
}

// renderService undoes the long forms that the loader made and Compose 1.29 lacks.
func (c Copy) renderService(service types.ServiceConfig, out object) {
	for _, key := range []string{"profiles", "env_file", "label_file", "develop"} {
		delete(out, key)
	}
	if service.PullPolicy == types.PullPolicyMissing {
		delete(out, "pull_policy") // the default, under a name that 1.29 lacks
	}
	out["labels"] = merged(service.Labels, c.Labels)
	set(out, "environment", service.Environment, len(service.Environment))

	dependencies, _ := out["depends_on"].(object)
	for name, dependency := range service.DependsOn {
		dependencies[name] = object{"condition": dependency.Condition}
		if !dependency.Required {
			dependencies[name] = object{"condition": dependency.Condition, "required": false}
		}
	}
	maps.DeleteFunc(dependencies, func(name string, _ any) bool { return service.DependsOn[name].Condition == "" })
	set(out, "depends_on", dependencies, len(dependencies))

	if volumes, ok := out["volumes"].([]any); ok {
		for i, volume := range service.Volumes {
			if short, ok := shortBind(volume); ok {
				volumes[i] = short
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

// shortBind writes a bind mount that creates its host path, which only the short form says to all versions.
func shortBind(volume types.ServiceVolumeConfig) (string, bool) {
	if volume.Type != types.VolumeTypeBind || volume.Bind == nil || !bool(volume.Bind.CreateHostPath) || volume.Bind.Recursive != "" {
		return "", false
	}
	mode := "rw"
	if volume.ReadOnly {
		mode = "ro"
	}
	for _, flag := range []string{volume.Bind.SELinux, volume.Bind.Propagation} {
		if flag != "" {
			mode += "," + flag
		}
	}
	return volume.Source + ":" + volume.Target + ":" + mode, true
}

func (m *Model) renderResources(section map[string]object, c Copy) map[string]object {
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

func merged(users, ours map[string]string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, users)
	maps.Copy(labels, ours)
	return labels
}

func set(out object, key string, value any, length int) {
	if out[key] = value; length == 0 {
		delete(out, key)
	}
}
