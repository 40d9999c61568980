package model

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/confrun/confrun/compose/internal/port"
)

// Needs are the resources that only one copy of a stack can have at a time.
type Needs struct {
	Ports []port.Port
	Names []string // that the copy will create, each after "container name ", "network " or "volume "
	// Borrowed names external networks and volumes, and fixed subnets. Two copies on one network would
	// answer to each other's names, and on one volume write each other's data.
	Borrowed []string
}

// Needs lists them. An isolated copy has no fixed port or name.
func (m *Model) Needs(isolate bool) (needs Needs) {
	add := func(kind, key, name string, external types.External) {
		if external {
			needs.Borrowed = append(needs.Borrowed, kind+name)
		} else if m.isFixed(key, name) {
			needs.Names = append(needs.Names, kind+name)
		}
	}
	for key, network := range m.Networks {
		add("network ", key, network.Name, network.External)
		for _, pool := range network.Ipam.Config {
			needs.Borrowed = append(needs.Borrowed, "subnet "+pool.Subnet)
		}
	}
	for key, volume := range m.Volumes {
		add("volume ", key, volume.Name, volume.External)
	}
	if isolate {
		return Needs{Borrowed: needs.Borrowed}
	}
	for _, service := range m.Services {
		if service.ContainerName != "" {
			needs.Names = append(needs.Names, "container name "+service.ContainerName)
		}
		for _, p := range service.Ports {
			if number := fixedPort(p); number != 0 {
				needs.Ports = append(needs.Ports, port.Port{Protocol: p.Protocol, Host: p.HostIP, Number: number})
			}
		}
	}
	return needs
}

// isFixed is true for a name that the user gave, and false for one that Compose derived from the project's.
func (m *Model) isFixed(key, name string) bool { return name != m.Name+"_"+key }

// fixedPort gives 0 where the engine would choose.
func fixedPort(p types.ServicePortConfig) int {
	number, _ := strconv.Atoi(p.Published)
	return number
}

// settingsPlace matches where images look for settings, which files often mount without `:ro`.
var settingsPlace = regexp.MustCompile(`[/._-](etc|conf|configs?|init|initdb|scripts|certs|secrets)([/._-]|$)`)

// LastingData describes the first place that a service can write to and that outlives a copy, or gives "".
func (m *Model) LastingData() string {
	for _, name := range m.ServiceNames() {
		for _, mount := range m.Services[name].Volumes {
			if place := m.lastingPlace(mount); place != "" && !mount.ReadOnly && !settingsPlace.MatchString(mount.Target) {
				return fmt.Sprintf("service %s can write to %s at %s", name, place, mount.Target)
			}
		}
	}
	return ""
}

func (m *Model) lastingPlace(mount types.ServiceVolumeConfig) string {
	switch volume := m.Volumes[mount.Source]; {
	case mount.Type == types.VolumeTypeBind:
		// Docker makes a folder of a path that is missing. A socket may be on the engine's machine only.
		if info, err := os.Stat(mount.Source); err == nil && !info.IsDir() || strings.HasSuffix(mount.Source, ".sock") {
			return ""
		}
		return "the folder " + mount.Source
	case bool(volume.External):
		return "the external volume " + volume.Name
	case volume.DriverOpts["device"] != "" && volume.DriverOpts["type"] != "tmpfs":
		return "the folder " + volume.DriverOpts["device"]
	}
	return ""
}
