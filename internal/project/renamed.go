package project

import (
	"os"
	"strings"

	"github.com/confrun/confrun/internal/sys/suggest"
	"github.com/confrun/confrun/internal/verdict"
	"github.com/confrun/confrun/plan"
)

// NearestInRest gives names like that of a behaviour's missing test, where its own attempt saw none. A test that was
// renamed belongs to no behaviour any more, so a rest unit has run it.
func (p *Project) NearestInRest(unit plan.Unit, f verdict.Finding) []string {
	const nearestShown = 3
	var names []string
	for _, rest := range p.Plan.Units {
		if rest.Rest == nil || rest.Transport.Dir != unit.Transport.Dir {
			continue
		}
		if latest := p.Latest(rest); latest != nil && p.Stale(rest) == "" {
			reported, _ := os.ReadFile(p.Store.TestNames(latest))
			for name := range strings.Lines(p.Redact(string(reported))) {
				if name = strings.TrimSuffix(name, "\n"); rest.Rest.Takes(name) {
					names = append(names, name)
				}
			}
		}
	}
	for _, check := range f.Newest.Checks {
		if check.Behaviour == f.Behaviour && check.Skip == nil && check.Nearest == nil {
			return suggest.Nearest(check.Pattern, names, nearestShown)
		}
	}
	return nil
}
