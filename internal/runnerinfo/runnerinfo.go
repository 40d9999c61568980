// Package runnerinfo holds the plain facts about each runner, for packages that may not import runners.
// Each toolchain declares its own, and `go generate ./runners` copies them into the table here.
package runnerinfo

import "slices"

// Runner is what other packages need to know about one runner.
type Runner struct {
	Name string
	// GoNames is set if tests are named as go test names them: "/" separates segments, and "_" stands
	// for a space. Otherwise they are named as in JUnit and TRX: class.method.
	GoNames bool
	// NamesHoldPackage is set if a test's name starts with its file or crate, so that no two packages share a name.
	NamesHoldPackage bool
	// Keys are the transport keys that it takes, among those that not every runner takes.
	Keys []string
	// Required are those of Keys that a transport must have.
	Required []string
	// Packages is the default for the packages key.
	Packages []string
	// Platforms are the choices for the platform key. The first is the default.
	Platforms []string
	// Unfiltered is set if confrun's filter does not reach it. It is told the unit and its
	// configuration instead, and picks the tests itself.
	Unfiltered bool
	// Compiles is set if what its build makes depends on the toolchain, so that each version needs a build of its own.
	Compiles bool
	// ConcurrentBuilds is set if two builds of one folder may run at once.
	ConcurrentBuilds bool
	// HasDaemon is set if a build is much quicker while no attempt holds the run's warm process.
	HasDaemon bool
	// LinksToCache is set if its build makes hard links between its scratch folder and its cache,
	// which must then be on one file system.
	LinksToCache bool
	// UsesGoWork is set if a go.work file above its folder decides what it builds.
	UsesGoWork bool
	// FindsInputs is set if it can tell what its tests are built from, and so takes `sources: auto`.
	FindsInputs bool
}

// Input is some of the code of a repository. A later one wins.
type Input struct {
	Path string // of a file or a folder, from the config's folder and with forward slashes
	// Glob narrows a folder to the files that it matches, and Except leaves some of those out.
	Glob   string   `json:",omitempty"`
	Except []string `json:",omitempty"`
	// Unused says that the tests cannot reach it. Otherwise they are built from it.
	Unused bool `json:",omitempty"`
	// Uses, where it is set, says that only the lines on these dependencies count in a list of them.
	Uses []string `json:",omitempty"`
}

// Named gives the runner of that name, or the zero Runner if there is none.
func Named(name string) Runner {
	if at := slices.IndexFunc(Runners, func(r Runner) bool { return r.Name == name }); at >= 0 {
		return Runners[at]
	}
	return Runner{}
}
