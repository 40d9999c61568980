package runners_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

// edit writes files once the file system's clock has moved on, so that they are newer than all others.
func (s *contractSuite) edit(t *testing.T, files map[string]string) {
	t.Helper()
	tick := func() time.Time {
		file, err := os.CreateTemp(s.Processes, "")
		if err != nil {
			t.Fatal(err)
		}
		defer os.Remove(file.Name())
		defer file.Close()
		info, _ := file.Stat()
		return info.ModTime()
	}
	for before := tick(); !tick().After(before); {
		time.Sleep(time.Millisecond)
	}
	testenv.WriteFiles(t, s.Root, files)
}

// wantOtherCode takes a part of the reason, or "" for none.
func (s *contractSuite) wantOtherCode(t *testing.T, reason string) {
	t.Helper()
	result := s.mustBuild(t).run(t, named("a"))
	result.want(t, "exit 0", "", "a passed")
	if !strings.Contains(result.OtherCode, reason) || reason == "" && result.OtherCode != "" {
		t.Errorf("got %q, want %q", result.OtherCode, reason)
	}
}

func TestJavaScriptGivesNoResultForAStaleBuildOfASibling(t *testing.T) {
	eachJSRunner(t, jsRunners, func(t *testing.T, transport plan.Transport) {
		load, exported := `await import("bus")`, "export const a = 1;"
		manifest := `{"name": "bus", "main": "dist/index.js", "type": "module"}`
		if transport.Runner == "jest" {
			load, exported, manifest = `require("bus")`, "exports.a = 1;", `{"name": "bus", "main": "dist/index.js"}`
		}
		project := jsProject(t, transport, map[string]string{
			".gitignore": "dist\nnode_modules", "a.test.js": `it("a", async () => { ` + load + `; })`, "node_modules/.keep": "",
			"bus/package.json": manifest, "bus/src/index.ts": "1", "unused/package.json": "{}", "unused/dist/index.js": "", "unused/src/index.ts": "",
		})
		project.command(t, "git", "init", "-q")
		project.command(t, "ln", "-s", "../bus", "node_modules/bus")
		project.edit(t, map[string]string{"bus/dist/index.js": exported, "unused/src/index.ts": "2"})
		project.wantOtherCode(t, "")
		project.edit(t, map[string]string{"bus/src/index.ts": "2"})
		project.wantOtherCode(t, "bus/src/index.ts has changed")
	})
}

func TestWhichJavaScriptBuildsAreStale(t *testing.T) {
	t.Parallel()
	sources := map[string]string{"src/index.ts": "1", "src/part.ts": "1", "src/index.test.ts": "1", "README.md": "1", "other/main.ts": "1"}
	outputs := map[string]string{
		"dist/cjs/index.js": "", "dist/cjs/part.js": "", "dist/bundle.js": "", "generated/index.js": "", "src/part.js": "",
		"out/b.js": "//# sourceMappingURL=b.js.map", "out/b.js.map": `{"sources": ["../other/main.ts"], "sourcesContent": ["1"]}`,
		"out/a.js": "//# sourceMappingURL=a.js.map", "out/a.js.map": `{"sources": ["../other/main.ts"]}`,
	}
	copiedAnew := func(folder string) string { return "mv " + folder + " .git/old; cp -R .git/old " + folder }
	for _, c := range []struct {
		name, loads, then, build, reason string
		seenFresh                        bool
	}{
		{name: "another source is edited", loads: "dist/cjs/index.js", then: "echo 2 >src/part.ts", reason: "src/part.ts has changed"},
		{name: "an older file is moved in", loads: "dist/cjs/index.js", then: "echo 2 >a; touch -t 200001010000 a; mv a src/index.ts", reason: "src/index.ts has changed"},
		{name: "a source is deleted", loads: "dist/cjs/part.js", then: "rm src/part.ts", reason: "src/part.ts, which is gone"},
		{name: "its deletion is committed", loads: "dist/cjs/part.js", then: "git rm -q src/part.ts; git commit -qm b; touch dist/cjs/index.js", reason: "src/part.ts, which is gone"},
		{name: "a bundle's source is deleted", loads: "dist/bundle.js", then: "rm src/part.ts", seenFresh: true, reason: "src/part.ts has changed"},
		{name: "a bundle", loads: "dist/bundle.js", then: "echo 2 >src/part.ts", reason: "src/part.ts has changed"},
		{name: "a source map", loads: "out/a.js", then: "echo 2 >other/main.ts", reason: "other/main.ts has changed"},
		{name: "beside its source", loads: "src/part.js", then: "echo 2 >src/part.ts", reason: "src/part.ts has changed"},
		{name: "only another format is built", loads: "dist/cjs/index.js", then: "echo 2 >src/index.ts; mkdir dist/esm; touch dist/esm/index.js", reason: "src/index.ts has changed"},
		{name: "a build that makes nothing", loads: "dist/cjs/index.js", then: "echo 2 >src/index.ts", build: "true", reason: "src/index.ts has changed"},
		{name: "a build that restores a cache", loads: "dist/cjs/index.js", then: "echo 2 >src/index.ts", build: "sleep 0.1; touch -t 200001010000 dist/cjs/*"},
		{name: "tsc needs no new output", loads: "dist/cjs/index.js", then: "touch src/index.ts", build: "[ -f a.tsbuildinfo ] || { sleep 0.1; touch a.tsbuildinfo; }"},
		{name: "tests and prose are edited", loads: "dist/cjs/index.js", then: "echo 2 >src/index.test.ts; echo 2 >README.md; echo 2 >other/main.ts"},
		{name: "a source is only touched", loads: "dist/cjs/index.js", then: "touch src/index.ts", seenFresh: true},
		{name: "an incremental build", loads: "dist/cjs/index.js", then: "echo 2 >src/part.ts; echo 2 >dist/cjs/part.js", seenFresh: true},
		{name: "an old build is copied in", loads: "dist/cjs/index.js", then: "echo 2 >src/part.ts; " + copiedAnew("dist"), seenFresh: true, reason: "what it was before src/part.ts changed"},
		{name: "the right build is copied in", loads: "dist/cjs/index.js", then: copiedAnew("dist"), seenFresh: true},
		{name: "its own build comes out the same", loads: "dist/cjs/index.js", then: "echo 2 >src/part.ts", build: "sleep 0.1; touch dist/cjs/*", seenFresh: true},
		{name: "an old build with a full map is copied in", loads: "out/b.js", then: "echo 2 >other/main.ts; " + copiedAnew("out"), reason: "holds another other/main.ts"},
		{name: "the right build with a full map is copied in", loads: "out/b.js", then: copiedAnew("out")},
		{name: "generated from something else", loads: "generated/index.js", then: "echo 2 >src/index.ts"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			project := jsProject(t, plan.Transport{Runner: "node", Packages: []string{"a.test.js"}}, map[string]string{
				".gitignore": "dist\ngenerated\nout\nsrc/*.js", "a.test.js": `it("a", () => { require("./` + c.loads + `"); })`,
			})
			project.edit(t, sources)
			const asSomeone = "export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@example.test GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@example.test; "
			project.command(t, "sh", "-ec", asSomeone+"git init -q; git add -A; git commit -qm a")
			project.edit(t, outputs)
			if c.seenFresh {
				project.wantOtherCode(t, "")
			}
			project.edit(t, nil)
			project.command(t, "sh", "-ec", asSomeone+c.then)
			if c.build != "" {
				project.Transport.Build = []string{"sh", "-c", c.build}
				project.wantOtherCode(t, c.reason) // and the next run must agree
			}
			project.wantOtherCode(t, c.reason)
		})
	}
}

func TestJavaScriptGivesNoResultForAnotherCheckoutsPackage(t *testing.T) {
	t.Parallel()
	files := map[string]string{"bus/package.json": `{"name": "bus"}`, "bus/index.js": "", "a.test.js": `it("a", () => { require("bus"); })`}
	project, other := jsProject(t, plan.Transport{Runner: "node"}, files), t.TempDir()
	testenv.WriteFiles(t, other, files)
	project.command(t, "sh", "-ec", `git init -q; git init -q "$0"; mkdir node_modules; ln -s "$0/bus" node_modules/bus`, other)
	project.wantOtherCode(t, "")
	project.edit(t, map[string]string{"bus/index.js": "// edited"})
	project.wantOtherCode(t, filepath.Join("bus", "index.js")+" from another checkout")
}
