package runners

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed plugins/ConfrunExtension.java
var mavenExtensionSource []byte

// mavenComponents takes the place of annotations, which Maven passes over in a class from a newer JDK.
const mavenComponents = `<component-set><components><component>
  <role>org.apache.maven.AbstractMavenLifecycleParticipant</role>
  <role-hint>confrun</role-hint>
  <implementation>ConfrunExtension</implementation>
</component></components></component-set>
`

var (
	mavenHome  = regexp.MustCompile(`(?m)^Maven home: (.+)\n.*Java version: (\S+),.* runtime: (.+)`)
	mavenJavac = regexp.MustCompile(`: error: `)
)

// mavenExtension compiles confrun's extension for the project's own Maven, and gives its folder.
func mavenExtension(ctx context.Context, suite Suite, log *os.File, program string) (string, error) {
	version, err := toolAsk(ctx, suite, log, []string{program, "--batch-mode", "--version"}, nil)
	if err != nil {
		return "", err
	}
	found := mavenHome.FindStringSubmatch(version)
	if found == nil {
		return "", fmt.Errorf("%s --version names no Maven home and Java runtime; confrun needs Maven 3.6 or later", program)
	}
	home, java := found[1], strings.TrimSuffix(found[3], "/jre")

	key := sha256.Sum256(append([]byte(found[0]), mavenExtensionSource...))
	extension := filepath.Join(suite.Cache, fmt.Sprintf("maven-extension-%x", key[:8]))
	if _, err := os.Stat(extension); err == nil {
		return extension, nil
	}
	draft, err := os.MkdirTemp(suite.Cache, "draft")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	index := filepath.Join(draft, "META-INF", "plexus", "components.xml")
	source := filepath.Join(draft, "ConfrunExtension.java")
	if err := os.MkdirAll(filepath.Dir(index), 0o755); err != nil {
		return "", err
	}
	for path, content := range map[string][]byte{index: []byte(mavenComponents), source: mavenExtensionSource} {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return "", err
		}
	}
	javac := []string{filepath.Join(java, "bin", "javac"), "-proc:none", "-cp", filepath.Join(home, "lib", "*"), "-d", draft, source}
	if err := reportedBuild(ctx, suite, log, javac, nil, mavenJavac); err != nil {
		return "", fmt.Errorf("confrun's Maven extension needs Maven 3.6 or later on a full JDK: %w", err)
	}
	// The rename fails where another run has just put the same in place.
	_ = os.Rename(draft, extension)
	_, err = os.Stat(extension)
	return extension, err
}
