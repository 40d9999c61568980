package runners_test

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

// In each test a shell stands for the person who adds a file and removes it again.
func TestCodeThatCameAndWentDuringAnAttemptGivesNoResult(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, project *contractSuite, prefix string) {
		project.command(t, "git", "init", "-q")
		project.mustBuild(t)
		if result := project.run(t, named(prefix+"scratch")); result.ending() != "exit 0" || len(result.leaves("")) != 1 || result.OtherCode != "" {
			t.Errorf("its own scratch file, an ignored one and one that was never there: got %+v", result.Report)
		}
		if result := project.run(t, named(prefix+"visited")); !strings.Contains(result.OtherCode, "loaded visitor.") {
			t.Errorf("got %+v", result.Report)
		}
	}
	t.Run("pytest", func(t *testing.T) {
		t.Parallel()
		needTools(t, "pytest")
		check(t, contractProject(t, plan.Transport{Runner: "pytest"}, "", map[string]string{".gitignore": "ignored.py", "test_a.py": `import importlib, os
def visit(name):
  importlib.invalidate_caches()
  importlib.import_module(name)
  os.remove(name + ".py")
def test_visited():
  os.system("echo >visitor.py")
  visit("visitor")
def test_scratch():
  open("own.py", "w").close()
  visit("own")
  os.system("echo >ignored.py")
  visit("ignored")
`}), "test_a.test_")
	})
	t.Run("node", func(t *testing.T) {
		t.Parallel()
		check(t, jsProject(t, plan.Transport{Runner: "node"}, map[string]string{".gitignore": "ignored.js", "a.test.js": `
			const fs = require("node:fs"), { execSync } = require("node:child_process");
			const visit = (name) => { require("./" + name); fs.rmSync(name); };
			it("visited", () => { execSync("echo >visitor.js"); visit("visitor.js"); });
			it("scratch", () => {
				fs.writeFileSync("own.js", ""); visit("own.js");
				execSync("echo >ignored.js"); visit("ignored.js");
				try { fs.readFileSync("absent.js"); } catch {}
			});`}), "")
	})
}
