package runners

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed plugins/ConfrunExtension.java
var mavenExtensionSource string

// mavenComponents takes the place of annotations, which Maven passes over in a class from a newer JDK.
const mavenComponents = `<component-set><components><component>
  <role>org.apache.maven.AbstractMavenLifecycleParticipant</role>
  <role-hint>confrun</role-hint>
  <implementation>ConfrunExtension</implementation>
</component></components></component-set>
`

var mavenHome = regexp.MustCompile(`(?m)^Maven home: (.+)\n.*Java version: (\S+),.* runtime: (.+)`)

// mavenExtension compiles confrun's extension for the project's own Maven. It gives its folder, and Maven's JDK.
func mavenExtension(ctx context.Context, suite Suite, log *os.File, program string) (extension, jdk string, err error) {
	version, err := toolAsk(ctx, suite, log, []string{program, "--batch-mode", "--version"}, nil)
	if err != nil {
		return "", "", err
	}
	found := mavenHome.FindStringSubmatch(version)
	if found == nil {
		return "", "", fmt.Errorf("%s --version names no Maven home and Java runtime; confrun needs Maven 3.6 or later", program)
	}
	jdk = strings.TrimSuffix(found[3], "/jre")
	extension, err = jvmCompile(ctx, suite, log, jdk, found[0], []string{"-cp", filepath.Join(found[1], "lib", "*")}, map[string]string{
		"META-INF/plexus/components.xml": mavenComponents, "ConfrunExtension.java": mavenExtensionSource,
	})
	if err != nil {
		return "", "", fmt.Errorf("confrun's Maven extension needs Maven 3.6 or later on a full JDK: %w", err)
	}
	return extension, jdk, nil
}
