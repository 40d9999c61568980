package e2e

import (
	"path/filepath"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestAPassOnAnotherImageDoesNotMakeUpForAStackThatNeverStarted(t *testing.T) {
	testenv.NeedDocker(t, "confrun-local/redis", "confrun-local/valkey")
	c := newScripted(t, scriptedConfig+"    stack: redis\nstacks: {redis: {compose: [compose.yaml], ready: [{probe: redis, service: redis}]}}\n")
	c.write(map[string]string{"compose.yaml": `services: {redis: {image: "${IMAGE}", command: [--protected-mode, "no"], ports: ["127.0.0.1::6379"]}}`})
	job := func(env ...string) result {
		c.env = env
		return c.run("exec", "--class", "delay")
	}
	job("IMAGE=confrun-local/redis", "DOCKER_HOST=unix://"+filepath.Join(c.dir, "absent.sock")).want(3, "stack-failed")
	job("IMAGE=confrun-local/valkey").want(0)
	c.run("merge", t.TempDir(), "--class", "delay").want(3, "stack-failed")
	job("IMAGE=confrun-local/redis").want(0)
	c.run("merge", t.TempDir(), "--class", "delay").want(0)
}

func TestAnErrorThatQuotesASecretIsTheSameUnderAnother(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, map[string]string{
		"confrun.yaml": `{version: 1, classes: {all: {behaviours: {B-1: {test: TestA}}}}, transports: {bus: {runner: go, name: "{{test}}"}}}`,
		"go.mod":       "module bus\n",
		"a_test.go":    "package bus\nimport (\"os\"; \"testing\")\nfunc TestA(t *testing.T) { t.Fatal(\"nothing arrived for\", os.Getenv(\"BUS_TOKEN\")) }\n",
	})
	c.env = []string{"BUS_TOKEN=opensesameplease"}
	c.run("exec").want(1)
	c.tryDefer("bus/default", "B-1").want(0)
	c.env = []string{"BUS_TOKEN=swordfishagain"}
	c.run("exec", "--strict").want(0)
}
