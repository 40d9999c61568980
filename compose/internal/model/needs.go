package model

import (
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"
)

// Port is a port of the engine's host.
type Port struct {
	Protocol, HostIP string
	Number           int
}

// Needs are the things that only one copy of a stack can have at a time.
type Needs struct {
	Ports                         []Port
	Containers, Networks, Volumes []string // fixed names that the copy will create
	// Borrowed names external networks and volumes, and fixed subnets. Two copies on one network would
	// answer to each other's names, and on one volume write each other's data.
	Borrowed []string
}

// Needs lists them. An isolated copy has no fixed port or name.
func (m *Model) Needs(isolate bool) Needs {
	var needs Needs
	for key, network := range m.project.Networks {
		switch {
		case bool(network.External):
			needs.Borrowed = append(needs.Borrowed, "network "+network.Name)
		case !isolate && m.isFixed(key, network.Name):
			needs.Networks = append(needs.Networks, network.Name)
		}
		for _, pool := range network.Ipam.Config {
			needs.Borrowed = append(needs.Borrowed, "subnet "+pool.Subnet)
		}
	}
	for key, volume := range m.project.Volumes {
		switch {
		case bool(volume.External):
			needs.Borrowed = append(needs.Borrowed, "volume "+volume.Name)
		case !isolate && m.isFixed(key, volume.Name):
			needs.Volumes = append(needs.Volumes, volume.Name)
		}
	}
	if isolate {
		return needs
	}
	for _, service := range m.project.Services {
		if service.ContainerName != "" {
			needs.Containers = append(needs.Containers, service.ContainerName)
		}
		for _, port := range service.Ports {
			if number := fixedPort(port); number != 0 {
				needs.Ports = append(needs.Ports, Port{port.Protocol, port.HostIP, number})
			}
		}
	}
	return needs
}

// isFixed tells a name that the user gave from one that Compose made of the project's.
func (m *Model) isFixed(key, name string) bool { return name != m.project.Name+"_"+key }

// fixedPort gives 0 where the engine would choose.
func fixedPort(port types.ServicePortConfig) int {
	number, _ := strconv.Atoi(port.Published)
	return number
}
