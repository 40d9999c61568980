package logs

import (
	"regexp"
	"strings"
)

// longestURL bounds how much of a URL is searched for a password.
const longestURL = 2 << 10

var (
	// loginPassword runs to the last "@", since people do not always escape one in a password, or to an excerpt's cut.
	loginPassword = regexp.MustCompile(`^[^:/]*:(.+)@|^[^:/@]*:([^@/]+)` + ellipsis)
	// noLogin matches a host with its port. What follows may be a path such as /@scope/name, or an excerpt's cut.
	noLogin       = regexp.MustCompile(`^[^:/@]*:\d+(([/?,;` + ellipsis + `][^@]*)?$|.*/@)|^\[`)
	natsToken     = regexp.MustCompile(`^([^:/@]+)@`)
	queryPassword = regexp.MustCompile(`(?i)[?&;](?:\w*(?:password|passwd|pwd|secret|token|accesskey)|sig)=([^&;]+)`)
)

// urlPasswords gives where each password within a URL starts and ends.
func urlPasswords(text string) (spans [][2]int) {
	for _, at := range occurrences(text, "://") {
		from := at + len("://")
		rest := text[from:min(len(text), from+longestURL)]
		if end := strings.IndexAny(rest, " \t\r\n\"<>`"); end >= 0 {
			rest = rest[:end]
		}
		rest, _, _ = strings.Cut(rest, "://")
		found := queryPassword.FindAllStringSubmatchIndex(rest, -1)
		if !noLogin.MatchString(rest) {
			found = append(found, loginPassword.FindStringSubmatchIndex(rest))
		}
		if strings.HasSuffix(text[:at], "nats") || strings.HasSuffix(text[:at], "tls") {
			found = append(found, natsToken.FindStringSubmatchIndex(rest))
		}
		for _, groups := range found {
			for i := 2; i < len(groups); i += 2 {
				if groups[i] >= 0 {
					spans = append(spans, [2]int{from + groups[i], from + groups[i+1]})
				}
			}
		}
	}
	return spans
}
