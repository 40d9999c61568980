package compose

import (
	"fmt"
	"maps"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestImagesAreKnownBeforeAStartAndFollowTheirContent(t *testing.T) {
	t.Parallel()
	testenv.NeedDocker(t, "confrun-local/valkey")
	files := map[string]string{
		".env":                "BASE=@IMAGE\nPULLED=@IMAGE\n",
		"image/Dockerfile":    "ARG BASE\nFROM $BASE\nCOPY conf /conf\n",
		"image/.dockerignore": "**/*.log\n",
		"image/conf/a":        "1",
		"compose.yaml": `services:
  redis: {build: {context: image, args: {BASE: "${BASE}"}}, ` + anyPort + `}
  other: {image: "${PULLED}"}`,
	}
	p, elsewhere := newDockerProject(t, files), newDockerProject(t, files)
	next := func(p *project) map[string]string {
		images, err := p.host(Options{}).Images(t.Context(), p.spec(redisSpec))
		must(t, err)
		return images
	}
	first := next(p)
	equal(t, len(first), 2)
	equal(t, fmt.Sprint(p.start(p.host(Options{}), p.spec(redisSpec)).Images()), fmt.Sprint(first))
	elsewhere.write(map[string]string{"image/conf/old.log": "ignored", "image/notes": "not copied"})
	equal(t, fmt.Sprint(next(elsewhere)), fmt.Sprint(first))

	base := p.name + "-base"
	defer docker(t, "rmi", base)
	for what, change := range map[string]func(){
		"a copied file": func() { p.write(map[string]string{"image/conf/a": "2"}) },
		"a variable":    func() { p.write(map[string]string{".env": "BASE=@IMAGE\nPULLED=confrun-local/valkey\n"}) },
		"what the base's tag names": func() {
			docker(t, "tag", redisImage, base)
			p.write(map[string]string{".env": "BASE=" + base + "\nPULLED=@IMAGE\n"})
			first = next(p)
			docker(t, "tag", "confrun-local/valkey", base)
		},
	} {
		first = next(p)
		if change(); maps.Equal(first, next(p)) {
			t.Errorf("the images do not follow %s", what)
		}
	}
	p.write(map[string]string{".env": "BASE=@IMAGE\nPULLED=confrun-local/absent\n"})
	_, err := p.host(Options{}).Images(t.Context(), p.spec(redisSpec))
	contains(t, fmt.Sprint(err), "confrun-local/absent of service other is missing")
}
