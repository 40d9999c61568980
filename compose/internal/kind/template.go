package kind

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"text/template"

	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/plan"
)

// Expand fills in a template's placeholders.
func (c *Copy) Expand(text string) (string, error) {
	funcs := map[string]any{"env": os.Getenv}
	maps.Copy(funcs, c.Placeholders)
	text, err := plan.Expand(text, funcs)
	// A placeholder's own error is clearer without the template's account of it.
	if failure, found := errors.AsType[template.ExecError](err); found && errors.Unwrap(failure.Err) != nil {
		err = errors.Unwrap(failure.Err)
	}
	return text, err
}

// ExpandAll expands each word of a command.
func (c *Copy) ExpandAll(templates []string) (words []string, err error) {
	for _, text := range templates {
		if text, err = c.Expand(text); err != nil {
			return nil, err
		}
		words = append(words, text)
	}
	return words, nil
}

// Env gives the stack's variables and then extra ones, expanded, as NAME=value.
func (c *Copy) Env(extra map[string]string) (pairs []string, err error) {
	for _, variables := range []map[string]string{c.Spec.Env, extra} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			value, err := c.Expand(variables[name])
			if err != nil {
				return nil, fmt.Errorf("env %s: %w", name, err)
			}
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs, nil
}

// Settings gives all the variables by which the tests could know the broker: Env, and those that it requires.
func (c *Copy) Settings() ([]string, error) {
	pairs, err := c.Env(nil)
	for _, name := range c.Spec.Requires.Env {
		pairs = append(pairs, name+"="+os.Getenv(name))
	}
	return pairs, err
}

// AddressPlaceholders makes {{address}}, {{host}} and {{port}}, from a way to find where a service's own port is reached.
func AddressPlaceholders(find func(service string, own int) (port.Port, error)) map[string]any {
	part := func(of func(port.Port) any) any {
		return func(service string, own int) (any, error) {
			found, err := find(service, own)
			return of(found), err
		}
	}
	return map[string]any{
		"address": part(func(p port.Port) any { return p.Address() }),
		"host":    part(func(p port.Port) any { return p.Host }),
		"port":    part(func(p port.Port) any { return p.Number }),
	}
}

// ForAnyCopy fills in the variables of some templates, and none of what differs from copy to copy.
func ForAnyCopy(templates []string) (words []string) {
	neutral := AddressPlaceholders(func(string, int) (port.Port, error) { return port.Port{}, nil })
	neutral["scratch"], neutral["env"], neutral["container"] = "{{scratch}}", os.Getenv, func(string) string { return "" }
	for _, text := range templates {
		word, _ := plan.Expand(text, neutral)
		words = append(words, word)
	}
	return words
}
