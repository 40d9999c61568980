package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestAnotherImageIsAnotherResult(t *testing.T) {
	testenv.NeedDocker(t, "confrun-local/redis", "confrun-local/valkey")
	c := newScripted(t, scriptedConfig+"    stack: redis\nstacks: {redis: {compose: [compose.yaml], ready: [{probe: redis, service: redis}], parallel: 2}}\n")
	c.write(map[string]string{"compose.yaml": `services: {redis: {image: "${IMAGE}", command: [--protected-mode, "no"], ports: ["127.0.0.1::6379"]}}`})
	c.env = []string{"IMAGE=confrun-local/redis"}
	c.act("Delay", "fail")
	c.run("exec", "--retries", "0").want(1)
	c.run("record").want(0)
	c.run("exec", "--resume").want(1, "from an earlier run")

	c.env = []string{"IMAGE=confrun-local/valkey"}
	c.act("Delay", "pass")
	c.run("exec", "--resume").want(0, "is now confrun-local/valkey@").without("flaky", "from an earlier run")
	c.run("record").want(0)
	if evidence := c.read(ledgerEvidence); strings.Contains(evidence, "confrun-local/redis") || !strings.Contains(evidence, "confrun-local/valkey") {
		t.Errorf("the evidence does not name just the new image:\n%s", evidence)
	}

	c.env = []string{"DOCKER_HOST=unix://" + filepath.Join(c.dir, "absent.sock"), "CI=true"}
	c.run("audit", "--strict", "--complete").want(0)
	c.run("status").want(0, "confrun-local/valkey@")
	c.run("merge", t.TempDir()).want(1, "FR-2 failed").without("flaky")
}

// A machine has one Go, so a wrapper stands for another version, and marks what it builds.
func TestEachRowIsBuiltAndJudgedOnItsOwnToolchain(t *testing.T) {
	t.Parallel()
	realGo, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	tools := &checkout{t: t, dir: t.TempDir()}
	install := func(version string) {
		tools.write(map[string]string{"go": fmt.Sprintf(`#!/bin/sh
case "$*" in
version | *GOVERSION*) %[1]s "$@" | sed 's/go1\.[0-9.]*/go%[2]s/' ;;
*) GOFLAGS=-tags=other exec %[1]s "$@" ;;
esac
`, realGo, version)})
	}
	c := newCheckout(t, map[string]string{
		"confrun.yaml": `version: 1
classes: {all: {behaviours: {B-1: {test: TestA}}}}
transports: {bus: {runner: go, name: "{{test}}", configurations: {old: {}, new: {env: {PATH: '` + tools.dir + `:{{env "PATH"}}'}}}}}`,
		"go.mod": "module bus\n", "a_test.go": "package bus\nimport \"testing\"\nvar broken bool\nfunc TestA(t *testing.T) { if broken { t.Fatal(\"broken\") } }\n",
		"other_test.go": "//go:build other\n\npackage bus\nfunc init() { broken = true }\n",
	})
	install("1.98.0")
	r := c.run("exec", "--format", "json").want(1, `"toolchain": "Go 1.98.0"`)
	r.wantUnit("bus/old/all", "passed", "")
	r.wantUnit("bus/new/all", "failed", "")
	c.tryDefer("bus/new", "B-1").want(0)
	c.run("status").want(0, "Go 1.98.0")
	c.run("plan", "--resume").want(0, "0 units")
	install("1.99.0")
	c.run("plan", "--resume").want(0, "bus/new/all", "the toolchain is now Go 1.99.0").without("bus/old")
}
