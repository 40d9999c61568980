package attempt

import (
	"maps"
	"strings"
)

// Setting is what an attempt ran on besides its sources. Either part is empty where there is none or it is not known.
type Setting struct {
	Toolchain string
	Images    map[string]string
}

// Setting gives the attempt's toolchain and images.
func (r *Record) Setting() Setting { return Setting{r.Toolchain, r.Stack.Images} }

// Differs reports whether two settings are known to be different.
func (s Setting) Differs(other Setting) bool {
	return s.Toolchain != "" && other.Toolchain != "" && s.Toolchain != other.Toolchain ||
		len(s.Images) > 0 && len(other.Images) > 0 && !maps.EqualFunc(s.Images, other.Images, maybeSameImage)
}

// maybeSameImage allows for an image that has no digest, because its stack never started.
func maybeSameImage(a, b string) bool {
	nameA, digestA, _ := strings.Cut(a, "@")
	nameB, digestB, _ := strings.Cut(b, "@")
	return nameA == nameB && (digestA == digestB || digestA == "" || digestB == "")
}

// Equal reports whether two settings are known to be the same.
func (s Setting) Equal(other Setting) bool {
	return s.Toolchain == other.Toolchain && maps.Equal(s.Images, other.Images)
}
