package model

import (
	"cmp"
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
			if network != nil {
				for _, alias := range network.Aliases {
					names[alias] = true
				}
			}
		}
	}
	delete(names, "localhost")
	return names
}

// readvertise makes a broker tell its clients of its new host port.
func (m moves) readvertise(service types.ServiceConfig, out object) {
	environment := types.MappingWithEquals{}
	for name, value := range service.Environment {
		if value != nil && strings.Contains(strings.ToUpper(name), "ADVERTISE") {
			value = new(m.inAddresses(*value))
			if old, _ := strconv.Atoi(*value); m.ports[old] != 0 && strings.HasSuffix(strings.ToUpper(name), "PORT") {
				value = new(strconv.Itoa(m.ports[old]))
			}
		}
		environment[name] = value
	}
	set(out, "environment", environment, len(environment))
	for key, words := range map[string][]string{"command": service.Command, "entrypoint": service.Entrypoint} {
		if moved := m.inWords(words); !slices.Equal(moved, words) {
			out[key] = moved
		}
	}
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

// rename gives a container a name of the copy's own. The others still reach it by the old one.
func (m *Model) rename(service types.ServiceConfig, out object, copyName string) {
	if service.ContainerName != "" {
		out["container_name"] = copyName + "-" + service.ContainerName
		networks, _ := out["networks"].(object)
		for key, value := range networks {
			network, _ := value.(object)
			if network == nil {
				network = object{}
			}
			aliases, _ := network["aliases"].([]any)
			if !slices.Contains(aliases, any(service.ContainerName)) {
				network["aliases"] = append(aliases, service.ContainerName)
			}
			networks[key] = network
		}
	}
	renamed := func(reference any) any {
		text, _ := reference.(string)
		name, isContainer := strings.CutPrefix(text, types.ContainerPrefix)
		for _, other := range m.Services {
			if isContainer && other.ContainerName != "" && strings.HasPrefix(name+":", other.ContainerName+":") {
				return types.ContainerPrefix + copyName + "-" + name
			}
		}
		return reference
	}
	for _, key := range []string{"network_mode", "pid", "ipc"} {
		if out[key] != nil {
			out[key] = renamed(out[key])
		}
	}
	sources, _ := out["volumes_from"].([]any)
	for i := range sources {
		sources[i] = renamed(sources[i])
	}
}
