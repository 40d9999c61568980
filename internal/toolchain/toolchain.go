// Package toolchain holds the plain facts about each runner, for packages that may not import runners.
package toolchain

import "slices"

// Runner is what a config's reader needs to know about one runner.
type Runner struct {
	Name string
	// GoNames is set if tests are named as go test names them: "/" separates segments, and "_" stands
	// for a space. Otherwise they are named as in JUnit and TRX: class.method.
	GoNames bool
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
}

// Runners lists every runner, in the order in which messages name them.
var Runners = []Runner{
	{Name: "go", Keys: []string{"packages", "args"}, GoNames: true, Packages: []string{"./..."}},
	{Name: "dotnet", Keys: []string{"packages", "args", "framework", "platform"}, Platforms: []string{"vstest", "mtp", "mtp-xunit"}},
	{Name: "gradle", Keys: []string{"packages", "args"}},
	{Name: "maven", Keys: []string{"packages", "args"}},
	{Name: "nextest", Keys: []string{"packages", "args"}},
	{Name: "pytest", Keys: []string{"packages", "args"}},
	{Name: "command", Keys: []string{"command", "build"}, Required: []string{"command"}, Unfiltered: true},
}

// Named gives the runner of that name, or the zero Runner if there is none.
func Named(name string) Runner {
	if at := slices.IndexFunc(Runners, func(r Runner) bool { return r.Name == name }); at >= 0 {
		return Runners[at]
	}
	return Runner{}
}
