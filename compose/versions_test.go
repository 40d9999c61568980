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
