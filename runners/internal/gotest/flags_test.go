package gotest

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestGoSplitsArgs(t *testing.T) {
	for args, want := range map[string]string{
		"-tags a,b --race -count 2":                        "[-tags=a,b -race] [-test.count=2] [] 0s",
		"--test.short=false -test.parallel 4 -v -trimpath": "[-trimpath] [-test.short=false -test.parallel=4] [] 0s",
		"-broker kafka -slow -tags=x -timeout 2m":          "[-tags=x] [] [-broker kafka -slow] 2m0s",
		"-ldflags -X=a.b=c -shuffle on":                    "[-ldflags=-X=a.b=c] [-test.shuffle=on] [] 0s",
		"-p 1 -args -p 2 -run x -test.v -test.timeout=1s":  "[-p=1] [] [-p 2 -run x] 1s",
		"-- -test.run x":                                   "[] [] [-- -test.run x] 0s",
	} {
		var o options
		if err := o.addArgs(&plan.Transport{Args: strings.Fields(args)}); err != nil {
			t.Errorf("%s: %v", args, err)
		}
		if got := fmt.Sprint(o.build, o.run, o.custom, o.timeout); got != want {
			t.Errorf("%s:\n got %s\nwant %s", args, got, want)
		}
	}
}

func TestGoRefusesArgs(t *testing.T) {
	for args, want := range map[string]string{
		"-run,X": "remove -run from", "--test.run=X": "remove -run from", "-args,-test.skip=X": "remove -skip from", "-own,-failfast": "remove -failfast from",
		"-list=.": "remove -list from", "-json": "remove -json from", "-c": "remove -c from", "-o,x": "remove -o from", "-n": "remove -n from",
		"-test.paniconexit0=false": "remove -paniconexit0 from", "-coverprofile=c.out": "remove -coverprofile from", "-test.testlogfile=x": "not a flag of go test",
		"-count=0": "at least 1", "-timeout,soon": "needs a duration", "-tags": "needs a value",
		"-race,./kafka": "`packages`", "-tags integration": "an item of its own",
	} {
		if err := Toolchain.Check(&plan.Transport{Runner: "go", Args: strings.Split(args, ",")}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

// A flag that confrun does not know goes to the test binary, which is wrong for any of Go's own.
func TestGoKnowsEveryFlagOfTheToolchain(t *testing.T) {
	for _, topic := range []string{"build", "test", "testflag"} {
		help, err := exec.CommandContext(t.Context(), "go", "help", topic).Output()
		flags := regexp.MustCompile(`(?m)^\t-(\w+)( \S+)?`).FindAllStringSubmatch(string(help), -1)
		if len(flags) == 0 {
			t.Fatalf("go help %s lists no flags: %v", topic, err)
		}
		for _, match := range flags {
			name := match[1]
			known := slices.Contains(accepted, name) && slices.Contains(booleans, name) == (match[2] == "")
			if !known && name != "args" && refusals.CheckFlag(&plan.Transport{}, "-"+name) == nil {
				t.Errorf("go help %s has %q, which confrun does not know in that form", topic, match[0])
			}
		}
	}
}
