package markdown

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/confrun/confrun/internal/sources"
	"github.com/confrun/confrun/internal/sys/git"
)

// Place gives a document with the matrix between its two marks. An empty one gets the marks, and any other must have them.
func Place(document, matrix string) (string, error) {
	if strings.TrimSpace(document) == "" {
		document = sources.MatrixStart + "\n" + sources.MatrixEnd + "\n"
	}
	before, after, found := sources.AroundMatrix(document)
	if !found {
		return "", fmt.Errorf("it has text of its own, which would be lost. Name a new file, or put these two lines where the matrix belongs:\n%s\n%s",
			sources.MatrixStart, sources.MatrixEnd)
	}
	block := sources.MatrixStart + "\n\n" + matrix + "\n" + sources.MatrixEnd
	if strings.Contains(document, "\r\n") {
		block = strings.ReplaceAll(block, "\n", "\r\n")
	}
	return before + block + after, nil
}

// forgeRemote takes the host and the path from a remote in any of git's spellings, without its login.
var forgeRemote = regexp.MustCompile(`^(?:\w+://)?(?:[^@/]+@)?(github\.com|gitlab\.com|codeberg\.org)[:/]([\w./-]+?)(?:\.git)?/?$`)

// IssuesOf gives the address of a repository's issues, or "" where its remote does not tell.
func IssuesOf(ctx context.Context, dir string) string {
	// In a fork's clone, the issues are upstream's.
	for _, name := range []string{"upstream", "origin"} {
		remote, _ := git.Output(ctx, dir, "config", "--get", "remote."+name+".url")
		if found := forgeRemote.FindStringSubmatch(remote); found != nil {
			return "https://" + found[1] + "/" + found[2] + "/issues/"
		}
	}
	return ""
}
