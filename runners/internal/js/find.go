package js

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/internal/sys/proc"
	"github.com/confrun/confrun/runners/internal/driver"
	"github.com/confrun/confrun/runners/internal/driverkit"
)

const oldestNode = 20

// ask has Node.js find a package as the project's own code would, whichever package manager laid it out.
const ask = `
const found = { node: process.versions.node }, name = process.argv[1];
try {
  found.manifest = require.resolve(name + "/package.json");
  const { version, bin } = require(found.manifest);
  Object.assign(found, { version, bin: bin[name] ?? bin });
} catch {}
console.log("\nconfrun found " + JSON.stringify(found));`

func version(ctx context.Context, s driver.Suite) (string, error) {
	if err := findNode(s); err != nil {
		return "", err
	}
	return driverkit.Version(ctx, s, "Node.js", `(?m)^v(\d\S*)`, "node", "--version")
}

func findNode(s driver.Suite) error {
	if _, err := proc.LookPath("node", driverkit.Dir(s), s.ToolEnv); err != nil {
		return fmt.Errorf("install Node.js %d or later: %w", oldestNode, err)
	}
	return nil
}

// find gives the project's own copy of the framework.
func (f framework) find(ctx context.Context, b driverkit.Builder) (installed, error) {
	if err := findNode(b.Suite); err != nil {
		return installed{}, err
	}
	options := plugAndPlay(driverkit.Dir(b.Suite))
	b.Env = []string{nodeOptions(b.ToolEnv, options...)}
	output, err := b.Run(ctx, "node", "--input-type=commonjs", "--eval", ask, f.name)
	if err != nil {
		return installed{}, err
	}
	var found struct{ Node, Manifest, Version, Bin string }
	_, answer, _ := strings.Cut(output, "\nconfrun found ")
	switch err := json.NewDecoder(strings.NewReader(answer)).Decode(&found); {
	case err != nil:
		return installed{}, fmt.Errorf("node did not say which version it is; install Node.js %d or later: %w", oldestNode, err)
	case major(found.Node) < oldestNode:
		return installed{}, fmt.Errorf("node is version %s; install Node.js %d or later", found.Node, oldestNode)
	case f.oldest == "":
		return installed{framework: f, major: major(found.Node), program: []string{"node"}, options: options}, nil
	case found.Bin == "":
		return installed{}, fmt.Errorf("%s is not installed for %s: install the project's packages, as with `npm ci`, or add `build: [npm, ci]` to transport %s",
			f.name, driverkit.Dir(b.Suite), b.Transport.Name)
	case semver.Compare(semver.MajorMinor("v"+found.Version), "v"+f.oldest) < 0:
		return installed{}, fmt.Errorf("the project has %s %s; install %[1]s %[3]s or later, or use `runner: command`", f.name, found.Version, f.oldest)
	}
	program := []string{"node", filepath.Join(filepath.Dir(found.Manifest), found.Bin)}
	return installed{framework: f, major: major(found.Version), program: program, options: options, manifest: found.Manifest}, nil
}

// plugAndPlay gives the options that `yarn run` sets where Yarn keeps no node_modules.
func plugAndPlay(dir string) []string {
	root, found := files.FindAbove(dir, ".pnp.cjs")
	if !found {
		return nil
	}
	options := []string{"--require", strconv.Quote(filepath.Join(root, ".pnp.cjs"))}
	if loader := filepath.Join(root, ".pnp.loader.mjs"); files.IsRegular(loader) {
		options = append(options, "--experimental-loader", strconv.Quote(loader))
	}
	return options
}

// nodeOptions gives the variable with the options before those that env has.
func nodeOptions(env []string, options ...string) string {
	return "NODE_OPTIONS=" + strings.TrimSpace(strings.Join(options, " ")+" "+proc.Getenv(env, "NODE_OPTIONS"))
}

func major(version string) int {
	first, _, _ := strings.Cut(version, ".")
	number, _ := strconv.Atoi(first) // 0 is too old
	return number
}
