package logs

import (
	"net/url"
	"regexp"
	"strings"
)

var secretName = regexp.MustCompile(`(?i)(secret|passw|token|credential|connection_?string|(api|access|private)_?key)`)

// MayBeSecret reports whether a value is long enough to be masked on a guess. Shorter ones, such as "1" or "true",
// are switches, and masking them would garble every message.
func MayBeSecret(value string) bool { return len(value) >= 6 }

// PasswordIn gives the password of a URL, if that is worth hiding where it stands alone. One that repeats its user's
// name is a default, and an everyday word in the tests' output.
func PasswordIn(value string) string {
	if !strings.Contains(value, "@") {
		return ""
	}
	parsed, err := url.Parse(value)
	if err != nil {
		return ""
	}
	if password, _ := parsed.User.Password(); MayBeSecret(password) && password != parsed.User.Username() {
		return password
	}
	return ""
}

// LooksSecret reports whether a variable is named like a password or a token, and may be one.
func LooksSecret(name, value string) bool {
	return name != "CONFRUN_SECRETS" && secretName.MatchString(name) && MayBeSecret(value)
}
