package attempt

import "maps"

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
		len(s.Images) > 0 && len(other.Images) > 0 && !maps.Equal(s.Images, other.Images)
}

// Equal reports whether two settings are known to be the same.
func (s Setting) Equal(other Setting) bool {
	return s.Toolchain == other.Toolchain && maps.Equal(s.Images, other.Images)
}
