package compose

import (
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestOneFileRunsTwoVersionsSideBySide(t *testing.T) {
	testenv.NeedDocker(t, "confrun-local/valkey")
	t.Setenv("SERVER_IMAGE", "the shell's, which must lose")
	p := newDockerProject(t, map[string]string{
		"compose.yaml": `services: {redis: {image: "${SERVER_IMAGE}", container_name: one-name, ports: ["127.0.0.1:` + freePort() + `:6379"]}}`,
	})
	host, addresses := p.host(Options{}), map[string]bool{}
	for _, name := range []string{"redis", "valkey"} {
		s := p.start(host, p.namedSpec(name, `compose: [compose.yaml], isolate: true, ready: [{probe: redis, service: redis}], compose-env: {SERVER_IMAGE: confrun-local/`+name+`}`))
		contains(t, s.Images()["redis"], "confrun-local/"+name+"@")
		addresses[value(t, s, `{{address "redis" 6379}}`)] = true
	}
	equal(t, len(addresses), 2)
	p.fails(host, p.spec(`compose: [compose.yaml], compose-env: {SERVER_IMAGE: confrun-local/redis, SERVER_IMGE: x}`), "compose-env sets SERVER_IMGE, which they do not use")
}

func TestAComposeEnvVariableMustHaveAnEffect(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, map[string]string{".env": "ASSIGNED=x\nDERIVED=${NESTED:-}\n", "compose.yaml": `# It was ${REMARKED}.
services:
  redis:
    image: "@IMAGE"
    command: [redis-server, --protected-mode, "no", --maxmemory, "${LIMIT:-0}"]
    environment:
      FIXED: value
      PASSED:
    ` + anyPort})
	for _, name := range []string{"REMARKED", "FIXED", "ASSIGNED", "DOCKER_IMAGE"} {
		p.fails(p.host(Options{}), p.spec(redisSpec+`, compose-env: {`+name+`: x}`), "compose-env sets "+name+", which they do not use")
	}
	p.fails(p.host(Options{}), p.spec(redisSpec+`, compose-env: {LIMIT: '{{env "NEVER_SET"}}'}`), "takes LIMIT from a variable that is not set")
	s := p.start(p.host(Options{}), p.spec(redisSpec+`, compose-env: {LIMIT: "", PASSED: on, NESTED: x, DOCKER_BUILDKIT: "1"}`))
	equal(t, inside(t, s, "redis", "echo $PASSED"), "on")
}
