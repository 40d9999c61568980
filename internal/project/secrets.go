package project

import (
	"context"
	"os"
	"strings"

	"github.com/confrun/confrun/compose"
	"github.com/confrun/confrun/internal/sys/exit"
	"github.com/confrun/confrun/logs"
	"github.com/confrun/confrun/plan"
)

// Secrets picks the secret values from NAME=value pairs: those that a stack lists in `secrets` or
// `requires`, those that CONFRUN_SECRETS names, those whose names say so, and the passwords in URLs.
func (p *Project) Secrets(environment []string) []string {
	declared, required := map[string]bool{}, map[string]bool{}
	for _, stack := range p.Plan.Stacks {
		for _, name := range stack.Secrets {
			declared[name] = true
		}
		for _, name := range stack.Requires.Env {
			required[name] = true
		}
	}
	for name := range strings.FieldsSeq(os.Getenv("CONFRUN_SECRETS")) {
		required[name] = true
	}
	var secrets []string
	for _, pair := range environment {
		name, value, _ := strings.Cut(pair, "=")
		if declared[name] || required[name] && logs.MayBeSecret(value) || logs.LooksSecret(name, value) {
			secrets = append(secrets, value)
		} else if password := logs.PasswordIn(value); password != "" {
			secrets = append(secrets, password)
		}
	}
	return secrets
}

// Redact masks the secrets of confrun's own environment.
func (p *Project) Redact(text string) string { return p.redactor().Redact(text) }

// Pack copies the records, and the logs with their secrets masked, into dir. It knows the secrets of any unit without
// a running stack, so it also serves after a kill.
func (p *Project) Pack(ctx context.Context, dir string) (records int, err error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 { // a store hides its whole folder from git
		return 0, exit.Usagef("%s is not empty; name a new folder", dir)
	}
	environment, seen := os.Environ(), map[any]bool{}
	var secrets []string
	for _, stack := range p.Plan.Stacks {
		environment, secrets = append(environment, expandable(stack.Env)...), append(secrets, compose.FileSecrets(ctx, p.Plan.Root, stack)...)
	}
	for _, unit := range p.Plan.Units {
		if !seen[unit.Configuration] {
			environment, seen[unit.Configuration] = append(environment, expandable(unit.Configuration.Env)...), true
		}
	}
	return p.Store.Pack(dir, logs.NewRedactor(append(secrets, p.Secrets(environment)...)))
}

// expandable gives NAME=value for each template. An address stays out of it, so a URL still yields its password.
func expandable(templates map[string]string) (pairs []string) {
	nothing := func(...any) string { return "" }
	for name, template := range templates {
		value, _ := plan.Expand(template, map[string]any{
			"env": os.Getenv, "address": nothing, "host": nothing, "port": nothing, "container": nothing, "scratch": nothing,
		})
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}
