package logs

import "regexp"

var secretName = regexp.MustCompile(`(?i)(secret|passw|token|credential|connection_?string|(api|access|private)_?key)`)

// MayBeSecret reports whether a value is long enough to be masked on a guess. Shorter ones, such as "1" or "true",
// are switches, and masking them would garble every message.
func MayBeSecret(value string) bool { return len(value) >= 6 }

// GuessSecrets gives the values of the variables that are named like a password or a token.
func GuessSecrets(variables map[string]string) (secrets []string) {
	for name, value := range variables {
		if name != "CONFRUN_SECRETS" && secretName.MatchString(name) && MayBeSecret(value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}
