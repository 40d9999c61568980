package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/confrun/confrun/internal/runnerinfo"
)

// Claim is a part of a suite that the config accounts for.
type Claim struct {
	Dir      string   // from the config's folder
	Packages []string // as the runner takes them in Dir; nil for its default
}

// claimsOf gives what the config accounts for in the transport's dir, if its rest unit is the one that answers for
// every test there. It gives nil if another does, or if some transport takes all that the tool would run.
func (p *Plan) claimsOf(t *Transport) (claims []Claim) {
	if p.accountant(t) != t {
		return nil
	}
	for _, other := range p.Transports {
		if other.Runner == t.Runner && (holds(t.Dir, other.Dir) || holds(other.Dir, t.Dir)) {
			claims = append(claims, Claim{other.Dir, other.Packages})
			if other.LeftOut != nil {
				claims = append(claims, Claim{other.Dir, other.LeftOut})
			}
		}
	}
	return claims
}

// accountant picks one of the transports that share t's runner and dir. One without a stack is the cheapest to run again.
func (p *Plan) accountant(t *Transport) (picked *Transport) {
	for _, other := range p.Transports {
		switch {
		case other.Runner != t.Runner || other.Dir != t.Dir:
		case other.takesEverything():
			return nil
		case other.RestConfiguration == nil:
		case picked == nil, picked.RestConfiguration.Stack != nil && other.RestConfiguration.Stack == nil:
			picked = other
		}
	}
	return picked
}

func (t *Transport) takesEverything() bool {
	return slices.Equal(t.Packages, runnerinfo.Named(t.Runner).Packages)
}

// checkLeftOut refuses a `left-out` that would change nothing.
func (r *reader) checkLeftOut(t *transportKeys) {
	if t.LeftOut == nil {
		return
	}
	if r.plan.accountant(t.Transport) == nil {
		t.leftOutAt.fail("left-out has no effect, since a transport in this dir lists no `packages`, and so takes every test; list its packages, or remove this key")
	}
	for _, entry := range t.LeftOut {
		for _, taken := range t.Packages {
			folder, deep := strings.CutSuffix(taken, "/...")
			if deep = deep || !runnerinfo.Named(t.Runner).GoNames; path.Clean(taken) == path.Clean(entry) || deep && holds(folder, entry) {
				t.leftOutAt.fail("left-out names %q, which %q in `packages` still runs; it only says what `packages` leaves out on purpose, so narrow that", entry, taken)
			}
		}
	}
}

// holds reports whether a path is the folder, or lies beneath it.
func holds(folder, name string) bool {
	folder, name = path.Clean(folder), path.Clean(name)
	return name == folder || strings.HasPrefix(name, folder+"/") || folder == "." && !strings.HasPrefix(name, "../")
}
