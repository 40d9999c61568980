package verdict

import (
	"slices"
	"strings"
	"testing"
)

func TestEachImageAndToolchainHasAResultOfItsOwn(t *testing.T) {
	// An attempt reads as what it did, its image and its toolchain. The findings are the newest setting's first.
	for history, want := range map[string][]Kind{
		"fail,old@1, pass,new@2,":                  {Passed, Failed},
		"fail,old@1, pass,old@2,":                  {Passed, Failed},
		"fail,old@1, pass,old@1,":                  {Flaky},
		"nostack,old, pass,new@2,":                 {Passed, Unproven},
		"nostack,old, pass,new@2, pass,old@1,":     {Passed, Passed},
		"pass,old@1, nostack,old, pass,new@2,":     {Passed, Unproven},
		"nostack,old, pass,old@1,":                 {Passed},
		"nostack,, pass,new@2,":                    {Passed},
		"pass,new@2, nostack,old,":                 {Unproven},
		"nostack,,go1.25 pass,,go1.26":             {Passed, Unproven},
		"blocked,old,go1.26 pass,new@2,go1.26":     {Passed, Unproven},
		"nostack,,go1.26 pass,,go1.26 fail,,go1.2": {Failed, Passed},
	} {
		var words []string
		for attempt := range strings.FieldsSeq(history) {
			words = append(words, strings.Split(attempt, ",")[0])
		}
		records := historyFrom(strings.Join(words, " "))
		for i, attempt := range strings.Fields(history) {
			parts := strings.Split(attempt, ",")
			if records[i].Toolchain = parts[2]; parts[1] != "" {
				records[i].Stack.Images = map[string]string{"broker": parts[1]}
			}
		}
		var got []Kind
		for _, f := range Judge(subject, records, Rules{}).InEachSetting() {
			got = append(got, f.Kind)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", history, got, want)
		}
	}
}
