package pytest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// survey holds the settings of confrun_survey.py.
type survey struct {
	Claims         []string `json:"claims"`
	OnlyDefaults   bool     `json:"onlyDefaults"`
	SpareConftests bool     `json:"spareConftests"`
}

// untaken has a plain pytest collect all that no claim takes.
func (b built) untaken(ctx context.Context, a driverkit.Attempt, claims []plan.Claim) ([]string, error) {
	s := survey{SpareConftests: true}
	for _, claim := range claims {
		for _, entry := range claim.Packages {
			s.Claims = append(s.Claims, filepath.Clean(files.Resolve(claim.Dir, entry)))
		}
		_, beneath := files.Within(a.RealDir(), claim.Dir)
		_, above := files.Within(claim.Dir, a.RealDir())
		if len(claim.Packages) == 0 && (beneath || above) {
			paths, err := b.ask(ctx, a, claim.Dir, survey{OnlyDefaults: true})
			if err != nil {
				return nil, err
			}
			s.Claims = append(s.Claims, paths...)
		}
	}
	untaken, err := b.ask(ctx, a, a.RealDir(), s)
	if driverkit.Refused(err) { // a claimed conftest may define an option that `addopts` uses
		s.SpareConftests = false
		return b.ask(ctx, a, a.RealDir(), s)
	}
	return untaken, err
}

func (b built) ask(ctx context.Context, a driverkit.Attempt, dir string, s survey) (entries []string, err error) {
	settings := filepath.Join(a.Results, "survey")
	data, _ := json.Marshal(s) // these types always can be
	if err := os.WriteFile(settings, data, 0o644); err != nil {
		return nil, err
	}
	defer os.Remove(settings)
	argv := []string{"pytest", "-p", "confrun_survey", "--collect-only", "-qq", "--capture=no", "-o", "cache_dir=" + filepath.Join(a.Results, "cache")}
	output, err := a.Ask(ctx, dir, argv, append(b.env(a, os.DevNull), "CONFRUN_SURVEY="+settings)...)
	if err != nil {
		return nil, err
	}
	_, answer, _ := strings.Cut(output, "\nconfrun found ")
	if json.NewDecoder(strings.NewReader(answer)).Decode(&entries) != nil {
		return nil, errors.New("pytest ended before it had collected the tests")
	}
	return entries, nil
}
