package model

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/logs"
)

var (
	comment = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	// readByDocker matches the variables that need no file to take effect.
	readByDocker = regexp.MustCompile(`^(COMPOSE_\w+|DOCKER_(HOST|CONTEXT|CONFIG|BUILDKIT|DEFAULT_PLATFORM|API_VERSION|CERT_PATH|TLS_VERIFY))$`)
)

// checkVariables refuses a variable of compose-env that would have no effect, since two rows would then run the same image.
func checkVariables(ctx context.Context, source Source) error {
	variables := source.variables(os.Getenv)
	if variables == nil {
		return nil
	}
	var text []byte
	for _, path := range append(Files(ctx, source), envFiles(source.environment())...) {
		content, _ := files.Head(path, 1<<20) // a folder has none
		text = append(append(text, comment.ReplaceAll(content, nil)...), '\n')
	}
	ifAllWereSet := source.variables(func(string) string { return "set" })
	for i, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		// A file interpolates it, or passes it on by naming it without a value.
		use := regexp.MustCompile(fmt.Sprintf(`(?m)\$\{?%s\b|(^|[-\[{,]|environment:)\s*["']?%[1]s["']?(:\s*(null|~)?)?\s*($|[,\]}])`, regexp.QuoteMeta(name)))
		switch {
		case !readByDocker.MatchString(name) && !use.Match(text):
			return fmt.Errorf("compose-env sets %s, which they do not use; check its spelling, or write ${%[1]s} in them", name)
		case value == "" && variable != ifAllWereSet[i]:
			return fmt.Errorf(`compose-env takes %s from a variable that is not set; set that, or give it a default, as in {{or (env "NAME") "value"}}`, name)
		}
	}
	return nil
}

// GuessedSecrets gives the values in the shell, `.env` and compose-env that look secret.
func (m *Model) GuessedSecrets() (secrets []string) {
	for name, value := range m.Environment {
		if logs.LooksSecret(name, value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}
