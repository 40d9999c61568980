package pytest

import (
	"slices"
	"testing"
)

func TestAnExtensionIsBuiltFromItsNamesakeOrElseFromTheRustCode(t *testing.T) {
	p := project{own: map[string]bool{"/r/bus/__init__.py": true, "/r/bus/fast.pyx": true, "/r/src/lib.rs": true, "/r/benches/speed.rs": true}}
	for extension, want := range map[string][]string{
		"/r/bus/fast.cpython-311.so":              {"/r/bus/fast.pyx"},
		"/r/bus/_native.abi3.so":                  {"/r/src/lib.rs"},
		"/r/.venv/site-packages/other/_native.so": nil,
	} {
		if got := p.extensionSources(extension); !slices.Equal(got, want) {
			t.Errorf("%s: got %v", extension, got)
		}
	}
}
