package e2e

import (
	"path/filepath"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

func TestAnUndeclaredWorkspacePackageIsNoStalePass(t *testing.T) {
	for runner, test := range map[string]string{
		"jest":   `test("Ack", () => { require(process.env.LOADS); });`,
		"mocha":  `it("Ack", () => { require(process.env.LOADS); });`,
		"node":   `require("node:test")("Ack", () => { require(process.env.LOADS); });`,
		"vitest": `import { test } from "vitest"; test("Ack", async () => { await import(process.env.LOADS); });`,
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, map[string]string{
				"confrun.yaml": "version: 1\nclasses: {ack: {behaviours: {ack: {test: Ack}}}}\n" +
					"transports: {bus: {runner: " + runner + `, dir: packages/bus, name: "{{test}}", sources: [auto]}}`,
				".gitignore": "node_modules\ndist\n", "package.json": `{"workspaces": ["packages/*"]}`,
				"packages/bus/package.json": `{"name": "bus", "dependencies": {"declared": "*"}}`, "packages/bus/test/a.test.js": test,
				"packages/declared/package.json": `{"name": "declared"}`, "packages/declared/index.js": "",
				"packages/plain/package.json": `{"name": "plain"}`, "packages/plain/index.js": "",
				"packages/built/package.json": `{"name": "built", "main": "dist/index.js"}`, "packages/built/src/index.ts": "",
			})
			testenv.LinkNodeModules(t, filepath.Dir(c.dir))
			c.shell("mkdir node_modules packages/built/dist && cp packages/built/src/index.ts packages/built/dist/index.js && ln -s ../packages/declared ../packages/plain ../packages/built node_modules")
			c.env = []string{"LOADS=declared"}
			c.run("exec").want(0)
			c.env = []string{"LOADS=plain"}
			c.run("exec").want(3, "undeclared-source", `"packages/plain/index.js"`)
			c.env = []string{"LOADS=built"}
			c.run("exec").want(3, "undeclared-source", `"packages/built/src/index.ts"`)
			if runner == "node" {
				c.env = []string{"LOADS=plain", "NODE_OPTIONS=--preserve-symlinks"}
				c.run("exec").want(3, "undeclared-source", `"packages/plain/index.js"`)
			}
		})
	}
}
