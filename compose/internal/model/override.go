package model

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Override writes the file that follows the user's own and makes one copy of them. It holds only what differs.
func (m *Model) Override(c Changes) ([]byte, error) {
	tree, moved, err := m.apply(c)
	if err != nil {
		return nil, err
	}
	services := object{}
	for name, service := range m.Services {
		out, changes := tree.Services[name], object{"labels": c.Labels}
		if service.Build != nil && service.Image == "" {
			changes["image"], changes["build"] = c.ImageName(name), object{"labels": c.ImageLabels}
		}
		for _, key := range append(slices.Collect(maps.Keys(moved[name])), "ports", "restart") {
			if out[key] == nil {
				continue
			}
			if changes[key], err = replacing(out[key]); err != nil {
				return nil, err
			}
		}
		services[name] = changes
	}
	text, err := yaml.Marshal(object{"services": services, "networks": namesAndLabels(tree.Networks, c), "volumes": namesAndLabels(tree.Volumes, c)})
	return literal(text), err
}

// replacing marks a list or a mapping as taking the place of the user's, which Compose would merge with it.
func replacing(value any) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(asJSON(value)), &document); err != nil {
		return nil, err
	}
	node := document.Content[0]
	if node.Kind != yaml.ScalarNode {
		node.Tag = "!override"
	}
	return node, nil
}

func namesAndLabels(section map[string]object, c Changes) map[string]object {
	maps.DeleteFunc(section, func(_ string, resource object) bool { return resource["external"] == true })
	for key, resource := range section {
		section[key] = object{"name": resource["name"], "labels": c.Labels}
	}
	return section
}
