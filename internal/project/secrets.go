package project

import (
	"regexp"
	"strings"
)

var secretName = regexp.MustCompile(`(?i)(secret|passw|token|credential|connection_?string|(api|access|private)_?key)`)

// Shorter values, such as "1" or "true", are switches. Masking them would garble every message.
const shortestGuessedSecret = 6

// Secrets picks the secret values from NAME=value pairs: those that a stack lists in `secrets` or
// `requires`, and those whose names say so.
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
	var secrets []string
	for _, pair := range environment {
		name, value, _ := strings.Cut(pair, "=")
		if declared[name] || len(value) >= shortestGuessedSecret && (required[name] || secretName.MatchString(name)) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// Redact masks the secrets of confrun's own environment.
func (p *Project) Redact(text string) string { return p.redactor().Redact(text) }
