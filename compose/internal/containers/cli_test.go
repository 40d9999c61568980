package containers

import "testing"

func TestWhichVersionsTakeAnOverride(t *testing.T) {
	for version, old := range map[string]bool{"1.29.2\n": true, "v2.24.3": true, "2.24.4": false, "2.26.1-4": false, "5.0.0": false, "dev\n": false} {
		if predatesOverride(version) != old {
			t.Errorf("%q predates !override: want %t", version, old)
		}
	}
}
