package scaffold

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

func TestInitReadsVitestsReport(t *testing.T) {
	report := "<testsuite>"
	for _, name := range []string{"kafka > requeues", "kafka > rejects a message", "nats > requeues", "nats > rejects a message"} {
		report += `<testcase classname="test/bus.test.ts" name="bus > ` + name + `"/>`
	}
	for _, files := range []repositoryFiles{{}, {"package.json": `{"devDependencies": {"vitest": "4"}}`, "test/bus.test.ts": `describe("bus")`}} {
		files[reportFile] = report + "</testsuite>"
		p, _ := initIn(t, files, Options{})
		same(t, []string{"kafka vitest . [] [] bus.kafka.requeues", "nats vitest . [] [] bus.nats.requeues"}, transports(p))
	}
}

func TestInitDiscoversJavaScriptTests(t *testing.T) {
	for runner, script := range map[string]string{"jest": "jest", "vitest": "vitest", "mocha": "mocha", "node": "node --test"} {
		t.Run(runner, func(t *testing.T) {
			dir := t.TempDir()
			testenv.LinkNodeModules(t, dir)
			testenv.WriteFiles(t, dir, repositoryFiles{
				"package.json":      `{"scripts": {"test": "` + script + `"}}`,
				"vitest.config.mjs": "export default {test: {globals: true}}",
				"test/bus.test.js": map[string]string{"node": `const {describe, it} = require("node:test");`}[runner] +
					`for (const broker of ["kafka", "nats"]) describe("On " + broker, () => { it("requeues pub/sub messages", () => {}); it("rejects a message", () => {}); });`,
			})
			config := filepath.Join(dir, plan.FileName)
			if _, err := Init(t.Context(), Options{Config: config, Discover: true, Budget: 5 * time.Minute, Progress: t.Logf}); err != nil {
				t.Fatal(err)
			}
			p, err := plan.Load(config)
			if err != nil {
				t.Fatal(err)
			}
			same(t, []string{"kafka " + runner + " . [] [] On kafka.requeues pub/sub messages", "nats " + runner + " . [] [] On nats.requeues pub/sub messages"}, transports(p))
		})
	}
}

func TestTwoFilesThatRunOneSuiteUnderTheSameNamesAreTwoRows(t *testing.T) {
	testenv.NeedTool(t, "node")
	const run = `const test = require("node:test"); require("../suite")(test);`
	p, _ := initIn(t, repositoryFiles{
		"package.json": `{"scripts": {"test": "node --test test/*.js"}}`, "test/list.js": run, "test/stream.js": run,
		"suite.js": `module.exports = (run) => { run("sends", () => {}); run("nacks", () => {}); };`,
	}, Options{Discover: true, Budget: 5 * time.Minute, Progress: t.Logf})
	same(t, []string{"list node . [test/list.js] [] nacks", "stream node . [test/stream.js] [] nacks"}, transports(p))
}
