package report

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/sys/safe"
)

var (
	shellName    = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	dotenvName   = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)
	dotenvEscape = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\n", `\n`, "\r", `\r`)
)

// Variables gives one line for each variable, in the format sh or dotenv. It leaves out the names that the format cannot hold.
func Variables(variables map[string]string, format string) (text string, leftOut []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		switch value := variables[name]; {
		case format == "sh" && shellName.MatchString(name):
			text += fmt.Sprintf("export %s=%s\n", name, safe.ShellWord(value))
		case format == "sh" || !dotenvName.MatchString(name):
			leftOut = append(leftOut, name)
		case strings.ContainsAny(value, "'\\\r\n"):
			text += fmt.Sprintf("%s=\"%s\"\n", name, dotenvEscape.Replace(value))
		default:
			text += fmt.Sprintf("%s=%s\n", name, safe.ShellWord(value))
		}
	}
	return text, leftOut
}
