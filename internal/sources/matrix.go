package sources

import "strings"

// The lines between which `report --markdown` writes. What lies there is no source, or writing it would make it stale.
const (
	MatrixStart = "<!-- confrun:matrix -->"
	MatrixEnd   = "<!-- /confrun:matrix -->"
)

// AroundMatrix gives the text before and after a document's matrix, without the marks. They count only at the start of a line.
func AroundMatrix(document string) (before, after string, found bool) {
	start := strings.Index("\n"+document, "\n"+MatrixStart)
	if start < 0 {
		return document, "", false
	}
	_, after, found = strings.Cut(document[start:], "\n"+MatrixEnd)
	return document[:start], after, found
}

// withoutMatrix gives nil for a Markdown file that holds nothing else.
func withoutMatrix(path string, content []byte) []byte {
	before, after, found := AroundMatrix(string(content))
	switch {
	case !found || !isMarkdown(path):
		return content
	case strings.TrimSpace(before+after) == "":
		return nil
	}
	return []byte(before + after)
}

func isMarkdown(path string) bool {
	path = strings.ToLower(path)
	return strings.HasSuffix(path, ".md") || strings.HasSuffix(path, ".markdown") || strings.HasSuffix(path, ".mdx")
}
