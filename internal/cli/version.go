package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the release build. `go install` leaves the module's version instead.
var release string

func version() string {
	name := release
	if build, known := debug.ReadBuildInfo(); known && name == "" {
		name = build.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
