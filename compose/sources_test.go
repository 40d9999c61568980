package compose

import (
	"os"
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestSourceFilesAreWhatAStackIsMadeFrom(t *testing.T) {
	t.Setenv("SETTINGS", "this-machine.conf")
	p := newProject(t, map[string]string{
		"d/compose.yaml": `
include: [more.yaml]
services:
  redis:
    extends: {file: base.yaml, service: base}
    build: {context: ../app, dockerfile: ../Dockerfile}
    hostname: ${CONFRUN_UNSET:?}
    env_file: redis.env
    volumes: ["./${SETTINGS:-redis.conf}:/a", "./settings:/b:ro", "./data:/data", "/etc/passwd:/c:ro"]
  unused: {build: ./unused}`,
		"d/more.yaml": "services: {more: {image: x}}", "d/base.yaml": "services: {base: {image: x}}",
		"d/.env": "", "d/redis.conf": "", "d/this-machine.conf": "", "d/settings/a": "", "d/data/dump": "", "seed.sh": "", "out.log": "",
		"broken.yaml": "services: {redis: {ports: 5, volumes: [[]]}}", "d/unused/Dockerfile": "", "cmd/broker/main.go": "",
	})
	for body, want := range map[string]string{
		`compose: [d/compose.yaml], services: [redis], after-start: [{run: [./seed.sh]}]`: "Dockerfile app d/.env d/base.yaml d/compose.yaml d/more.yaml d/redis.conf d/redis.env d/settings seed.sh",
		`compose: [broken.yaml]`: "broken.yaml",
		`dir: d, process: [redis-server, redis.conf, --dir, data, --logfile, ../out.log]`: "d d/redis.conf",
		`process: [go, run, ./cmd/broker, -data, ./d/data]`:                               "cmd/broker",
	} {
		equal(t, strings.Join(SourceFiles(p.dir, p.spec(body)), " "), want)
	}
	p.write(map[string]string{".git": "", "tests/c.yaml": `{services: {redis: {image: x, volumes: ["../d/redis.conf:/a", "/etc/passwd:/c:ro"], secrets: [s]}}, secrets: {s: {file: s.txt}}}`})
	equal(t, strings.Join(SourceFiles(p.dir+"/tests", &plan.Stack{Compose: []string{"c.yaml"}}), " "), "../d/redis.conf c.yaml s.txt")
	_, err := os.Stat(p.dir + "/.confrun")
	equal(t, os.IsNotExist(err), true)
}
