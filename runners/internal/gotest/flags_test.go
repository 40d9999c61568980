package gotest

import (
	"fmt"
	"os/exec"
	"regexp"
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
		if err := o.addArgs(strings.Fields(args)); err != nil {
			t.Errorf("%s: %v", args, err)
		}
		if got := fmt.Sprint(o.build, o.run, o.custom, o.timeout); got != want {
			t.Errorf("%s:\n got %s\nwant %s", args, got, want)
		}
	}
}

func TestGoRefusesArgs(t *testing.T) {
	for args, want := range map[string]string{
		"-run,X": "-run cannot", "--test.run=X": "-run cannot", "-args,-test.skip=X": "-skip cannot", "-own,-failfast": "-failfast cannot",
		"-list=.": "-list cannot", "-json": "-json cannot", "-c": "-c cannot", "-o,x": "-o cannot", "-n": "-n cannot",
		"-test.paniconexit0=false": "-paniconexit0 cannot", "-coverprofile=c.out": "-coverprofile cannot", "-test.testlogfile=x": "not a flag of go test",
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
			if flag, known := knownFlags[match[1]]; match[1] != "args" && (!known || flag.boolean != (match[2] == "")) {
				t.Errorf("go help %s has %q, and confrun has %+v", topic, match[0], flag)
			}
		}
	}
}
