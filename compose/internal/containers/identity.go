package containers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// NextImages gives the images that a start would run now, in the form of Copy.Images. It pulls and builds nothing.
func (c *Project) NextImages(ctx context.Context) (map[string]string, error) {
	images := map[string]string{}
	for name, service := range c.model.Services {
		if service.GetScale() == 0 {
			continue
		}
		if service.PullPolicy == types.PullPolicyAlways && c.builderOf(service.Image) == "" && !strings.Contains(service.Image, "@") {
			return nil, fmt.Errorf("the image %s of service %s is pulled anew at each start", service.Image, name)
		}
		var err error
		if images[name], err = c.identify(ctx, name, service.Image); err != nil {
			return nil, err
		}
	}
	return images, nil
}

// identify names a service's image, which the engine knows by a reference, in the same way on every machine.
// Each build gives an image a new id, so a built one is named by what it is built from.
func (c *Project) identify(ctx context.Context, service, reference string) (string, error) {
	name := cmp.Or(c.model.Services[service].Image, service) // a built image's own name differs from checkout to checkout
	if builder := c.builderOf(c.imageName(service)); builder != "" {
		return name + "@build:" + c.buildDigest(ctx, builder), ctx.Err()
	}
	if strings.Contains(name, "@") {
		return name, nil
	}
	image, err := c.client.Image(ctx, reference)
	if err == nil && image.ID == "" {
		err = fmt.Errorf("the image %s of service %s is missing", name, service)
	}
	return name + "@" + image.Digest(name), err
}

// builderOf gives the service that builds an image, or "".
func (c *Project) builderOf(image string) string {
	for _, service := range slices.Sorted(slices.Values(c.model.ServicesWithBuild())) {
		if c.imageName(service) == image {
			return service
		}
	}
	return ""
}

func (c *Project) buildDigest(ctx context.Context, service string) string {
	build := c.model.BuildOf(service, c.Store.Root)
	sum := sha256.New()
	sum.Write(build.Digest)
	for _, base := range build.Bases {
		if c.builderOf(base) == "" {
			image, _ := c.client.Image(ctx, base) // a stage is no image, and BuildKit keeps what it pulls to itself
			fmt.Fprintf(sum, "%q %q\n", base, image.Digest(base))
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
