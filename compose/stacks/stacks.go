// Package stacks holds Compose recipes for common brokers, tuned to start fast and be thrown away.
package stacks

import "embed"

//go:embed *.yaml
var recipes embed.FS

// Recipe gives the compose file for a broker, such as kafka, in which the service that clients talk to
// has that same name. It reports false if there is none.
func Recipe(name string) ([]byte, bool) {
	recipe, err := recipes.ReadFile(name + ".yaml")
	return recipe, err == nil
}
