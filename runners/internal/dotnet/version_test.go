package dotnet

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driver"
)

func TestVersionIsThatOfTheUnitsOwnSDK(t *testing.T) {
	testenv.NeedTool(t, "dotnet")
	s := driver.Suite{Transport: &plan.Transport{Dir: "."}, Root: t.TempDir()}
	if got, err := Toolchain.Version(t.Context(), s); !strings.HasPrefix(got, ".NET SDK 10.") {
		t.Errorf("got %q, %v", got, err)
	}
	s.ToolEnv = []string{"PATH=" + s.Root}
	if got, err := Toolchain.Version(t.Context(), s); err == nil {
		t.Errorf("got %q from a PATH with no SDK", got)
	}
}
