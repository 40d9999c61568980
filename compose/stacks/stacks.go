// Package stacks holds Compose recipes for common brokers, tuned to start fast and be thrown away.
package stacks

import "embed"

//go:embed *.yaml
var recipes embed.FS

// Recipe gives the compose file for kafka, rabbitmq, nats, redis, mosquitto or postgres, whose one
// service has that same name. It reports false for any other name.
func Recipe(name string) ([]byte, bool) {
	recipe, err := recipes.ReadFile(name + ".yaml")
	return recipe, err == nil
}
