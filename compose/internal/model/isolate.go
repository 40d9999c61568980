package model

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

var (
	hostAndPort = regexp.MustCompile(`([\w.-]+|\[[0-9a-fA-F:]+\]):(\d+)\b`)
	// An option and its value, in one word or in two: advertised.listeners=..., --advertise-kafka-addr ...
	advertising = regexp.MustCompile(`(?i)advertise[\w.-]*(=|:?\s+)\S+`)
)

// moves are the host ports that a copy has elsewhere than the files say.
type moves struct {
	host  string
	ports map[int]int
	inner map[string]bool // the names by which containers reach each other
}

func (m *Model) innerNames() map[string]bool {
	names := map[string]bool{}
	for name, service := range m.Services {
		names[name], names[service.ContainerName], names[service.Hostname] = true, true, true
		for _, network := range service.Networks {
			for _, alias := range cmp.Or(network, &types.ServiceNetworkConfig{}).Aliases {
				names[alias] = true
			}
		}
	}
	delete(names, "localhost")
	return names
}

// readvertise makes a broker tell its clients of its new host port. It gives the keys that change.
func (m moves) readvertise(service types.ServiceConfig) object {
	changed, environment := object{}, maps.Clone(service.Environment)
	for name, value := range service.Environment {
		if value == nil || !strings.Contains(strings.ToUpper(name), "ADVERTISE") {
			continue
		}
		moved := m.inAddresses(*value)
		if old, _ := strconv.Atoi(moved); m.ports[old] != 0 && strings.HasSuffix(strings.ToUpper(name), "PORT") {
			moved = strconv.Itoa(m.ports[old])
		}
		if moved != *value {
			environment[name], changed["environment"] = &moved, environment
		}
	}
	for key, words := range map[string][]string{"command": service.Command, "entrypoint": service.Entrypoint} {
		if moved := m.inWords(words); !slices.Equal(moved, words) {
			changed[key] = moved
		}
	}
	return changed
}

func (m moves) inWords(words []string) []string {
	moved := make([]string, len(words))
	for i, word := range words {
		if i > 0 && strings.HasPrefix(words[i-1], "--advertise") && !strings.ContainsAny(words[i-1], "= ") {
			moved[i] = m.inAddresses(word)
		} else {
			moved[i] = advertising.ReplaceAllStringFunc(word, m.inAddresses)
		}
	}
	return moved
}

func (m moves) inAddresses(text string) string {
	return hostAndPort.ReplaceAllStringFunc(text, func(address string) string {
		parts := hostAndPort.FindStringSubmatch(address)
		old, _ := strconv.Atoi(parts[2])
		if m.ports[old] == 0 || m.inner[parts[1]] {
			return address
		}
		return cmp.Or(m.host, parts[1]) + ":" + strconv.Itoa(m.ports[old])
	})
}

// rename gives a container a name of the copy's own, and adds the keys that change to changed. The other
// containers still reach it by the old name.
func (m *Model) rename(service types.ServiceConfig, out, changed object, copyName string) {
	if service.ContainerName != "" {
		changed["container_name"] = copyName + "-" + service.ContainerName
		networks, _ := out["networks"].(object)
		for key, network := range service.Networks {
			if aliases := cmp.Or(network, &types.ServiceNetworkConfig{}).Aliases; !slices.Contains(aliases, service.ContainerName) {
				settings, _ := networks[key].(object)
				networks[key], changed["networks"] = merged(settings, object{"aliases": append(slices.Clone(aliases), service.ContainerName)}), networks
			}
		}
	}
	renamed := func(reference string) string {
		name, isContainer := strings.CutPrefix(reference, types.ContainerPrefix)
		for _, other := range m.Services {
			if isContainer && other.ContainerName != "" && strings.HasPrefix(name+":", other.ContainerName+":") {
				return types.ContainerPrefix + copyName + "-" + name
			}
		}
		return reference
	}
	for key, reference := range map[string]string{"network_mode": service.NetworkMode, "pid": service.Pid, "ipc": service.Ipc} {
		if renamed(reference) != reference {
			changed[key] = renamed(reference)
		}
	}
	sources := slices.Clone(service.VolumesFrom)
	for i, reference := range sources {
		if sources[i] = renamed(reference); sources[i] != reference {
			changed["volumes_from"] = sources
		}
	}
}
