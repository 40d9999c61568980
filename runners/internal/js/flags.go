package js

import (
	"regexp"
	"strings"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

// check refuses a flag in each spelling that the tools take: --onlyChanged, --only-changed, --test_only, or the o of -io.
func (f framework) check(transport *plan.Transport) error {
	if err := f.refusals.Check(transport); err != nil {
		return err
	}
	for _, arg := range transport.Args {
		written, _, _ := strings.Cut(arg, "=")
		for flags, reason := range f.refusals {
			for flag := range strings.FieldsSeq(flags) {
				if spells(written, flag) {
					return driverkit.Refuse(transport, written, reason)
				}
			}
		}
	}
	return nil
}

var shortFlags = regexp.MustCompile(`^-[a-zA-Z]+$`)

func spells(written, flag string) bool {
	if strings.HasPrefix(flag, "--") {
		return strings.HasPrefix(written, "--") && driverkit.FlagAmong(letters(written), letters(flag)) != ""
	}
	return shortFlags.MatchString(written) && strings.Contains(written, flag[1:2])
}

var separators = strings.NewReplacer("-", "", "_", "")

func letters(flag string) string { return strings.ToLower(separators.Replace(flag)) }
