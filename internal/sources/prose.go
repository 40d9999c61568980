package sources

import (
	"path"
	"slices"
	"strings"
)

var (
	proseExtensions = strings.Fields(".md .markdown .mdx .rst .adoc")
	// plainProse is prose with no extension, or with .txt.
	plainProse      = strings.Fields("readme license licence copying notice authors contributors changelog changes")
	imageExtensions = strings.Fields(".png .jpg .jpeg .gif .svg .webp")
	// dataFolders hold what is compiled in or read, in whatever format.
	dataFolders = strings.Fields("src test tests __tests__ testdata fixtures __fixtures__ resources")
)

// isProse reports whether a file is, by its name, there only for people to read.
func isProse(name string) bool {
	name = strings.ToLower(name)
	folder, base := path.Split(name)
	inFolder := func(names ...string) bool {
		return slices.ContainsFunc(names, func(own string) bool { return strings.Contains("/"+folder, "/"+own+"/") })
	}
	switch extension := path.Ext(base); {
	case slices.Contains(proseExtensions, extension), slices.Contains(plainProse, strings.TrimSuffix(base, ".txt")):
		return !inFolder(dataFolders...)
	case slices.Contains(imageExtensions, extension):
		return inFolder("doc", "docs") && !inFolder(dataFolders...)
	}
	return false
}
