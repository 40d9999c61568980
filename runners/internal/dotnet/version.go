package dotnet

import (
	"context"
	"slices"

	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// version asks in the transport's folder, where a global.json may choose the SDK.
func version(ctx context.Context, s driver.Suite) (string, error) {
	s.ToolEnv = slices.Concat(s.ToolEnv, env)
	return driverkit.Version(ctx, s, ".NET SDK", `(?m)^(\d+\.\d+\.\S+)`, "dotnet", "--version")
}
