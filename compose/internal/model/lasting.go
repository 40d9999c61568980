package model

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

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
