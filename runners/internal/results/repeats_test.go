package results

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/runners/internal/driver"
)

func TestARunThatIsSavedTwiceCountsOnce(t *testing.T) {
	const passes, fails = `<testcase name="a"/>`, `<testcase name="a"><failure/></testcase>`
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"the same result":        {[]string{passes, passes}, "a"},
		"rows of one name":       {[]string{passes + passes, passes}, "a a"},
		"another result":         {[]string{passes, fails}, "a a!"},
		"rows named in one file": {[]string{passes + passes, `<testcase name="a(1)"/><testcase name="a(2)"/>`}, "a(1) a(2)"},
	} {
		dir := t.TempDir()
		for i, cases := range c.files {
			testenv.WriteFiles(t, dir, map[string]string{fmt.Sprint(i, ".xml"): "<testsuite>" + cases + "</testsuite>"})
		}
		tests, err := List(dir)
		var got []string
		for _, test := range tests {
			got = append(got, test.Name+map[driver.Status]string{driver.Failed: "!"}[test.Status])
		}
		if slices.Sort(got); err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
