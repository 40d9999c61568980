package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOneRestUnitInEachDirAnswersForEveryTest(t *testing.T) {
	const redis = "redis: {runner: pytest, stack: redis, packages: [tests/redis], rest: true}, "
	for transports, want := range map[string]string{
		redis: "redis [{. [tests/redis]}]",
		redis + "core: {runner: pytest, packages: [unit], rest: true, left-out: [cloud]}": "core [{. [tests/redis]} {. [unit]} {. [cloud]}]",
		redis + "core: {runner: pytest, rest: true}":                                      "",
		redis + "sub: {runner: pytest, dir: sub, rest: true}":                             "redis [{. [tests/redis]} {sub []}]",
		"a: {runner: go, rest: true}":                                                     "",
		"a: {runner: go, rest: true, left-out: [./b]}":                                    "takes every test",
		"a: {runner: go, packages: [./a/...], rest: true, left-out: [./a/b]}":             "still runs",
		"a: {runner: go, packages: [./a], rest: true, left-out: [./a/b]}":                 "a [{. [./a]} {. [./a/b]}]",
		"a: {runner: pytest, packages: [tests], rest: true, left-out: [tests/cloud]}":     "still runs",
		"a: {runner: command, command: [x], rest: true, left-out: [b]}":                   "only a transport with",
	} {
		file := filepath.Join(t.TempDir(), FileName)
		config := "{version: 1, transports: {" + transports + "}}"
		if strings.HasPrefix(transports, redis) {
			config = "{version: 1, stacks: {redis: {compose: [c.yaml]}}, transports: {" + transports + "}}"
		}
		if err := os.WriteFile(file, []byte(config), 0o644); err != nil {
			t.Fatal(err)
		}
		p, err := Load(file)
		if err != nil {
			if want == "" || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", transports, err)
			}
			continue
		}
		got := ""
		for _, unit := range p.Units {
			if unit.Rest.Claims != nil {
				got += fmt.Sprint(unit.Transport.Name, " ", unit.Rest.Claims)
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", transports, got, want)
		}
	}
}
