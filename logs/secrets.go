package logs

import "regexp"

var secretName = regexp.MustCompile(`(?i)(secret|passw|token|credential|connection_?string|(api|access|private)_?key)`)

// MayBeSecret reports whether a value is long enough to be masked on a guess. Shorter ones, such as "1" or "true",
// are switches, and masking them would garble every message.
func MayBeSecret(value string) bool { return len(value) >= 6 }

// LooksSecret reports whether a variable is named like a password or a token, and may be one.
func LooksSecret(name, value string) bool {
	return name != "CONFRUN_SECRETS" && secretName.MatchString(name) && MayBeSecret(value)
}
