package dotnet

import (
	"context"
	"slices"

	"github.com/confrun/confrun/runners/internal/suite"
	"github.com/confrun/confrun/runners/internal/tool"
)

// version asks in the transport's folder, where a global.json may choose the SDK.
func version(ctx context.Context, s suite.Suite) (string, error) {
	s.ToolEnv = slices.Concat(s.ToolEnv, env)
	return tool.Version(ctx, s, ".NET SDK", `(?m)^(\d+\.\d+\.\S+)`, "dotnet", "--version")
}
