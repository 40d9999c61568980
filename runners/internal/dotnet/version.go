package dotnet

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/confrun/confrun/runners/internal/suite"
	"github.com/confrun/confrun/runners/internal/tool"
)

var sdkVersion = regexp.MustCompile(`(?m)^\d+\.\d+\.\S+`)

// version asks in the transport's folder, where a global.json may choose the SDK.
func version(ctx context.Context, s suite.Suite) (string, error) {
	answer, err := tool.Ask(ctx, tool.Dir(s), slices.Concat(s.ToolEnv, env), "dotnet", "--version")
	number := sdkVersion.Find(answer)
	switch {
	case err != nil:
		return "", fmt.Errorf("dotnet --version failed, so install the SDK that the project asks for: %w", err)
	case number == nil:
		return "", fmt.Errorf("dotnet --version names no version: %q", answer)
	}
	return ".NET SDK " + string(number), nil
}
