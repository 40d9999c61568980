package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// changingProject has transports a, b and c. The test of each always fails, and says what it saw. While .git/meddle
// exists, that of c rewrites shared/early.txt, reads it, and puts it back.
type changingProject struct {
	*checkout
	oracle func(transport string) string // the project's own command for one transport
	edits  []func(value string)
}

func (p changingProject) sets(name, format string) func(string) {
	return func(value string) { p.write(map[string]string{name: fmt.Sprintf(format, value)}) }
}

// The oracle is the project's own tool, run on everything.
func TestNeitherResumeNorChangedSinceMissesAChangedResult(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T, *rand.Rand) changingProject{"go": changingGo, "pytest": changingPython, "node": changingWorkspace} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(16, 1))
			p := open(t, random)
			p.edits = append(p.edits, p.sets("README.md", "%s"), p.sets("shared/early.txt", "%s"), func(value string) {
				p.write(map[string]string{"shared/early.txt": value, ".git/meddle": ""})
				p.run("exec", "c", "--retries", "0").want(3, "edited")
				p.remove(".git/meddle")
			})
			p.replay(random)
		})
	}
}

var sight = regexp.MustCompile(`saw \[[^\]{$%]*\]\.|build failed|setup failed`)

func (p changingProject) results() (seen []string) {
	for _, transport := range []string{"a", "b", "c"} {
		p.shell("(" + p.oracle(transport) + ") >.git/oracle 2>&1; true")
		if seen = append(seen, sight.FindString(p.read(".git/oracle"))); seen[len(seen)-1] == "" {
			p.t.Fatalf("the oracle saw nothing:\n%s", p.read(".git/oracle"))
		}
	}
	return seen
}

func (p changingProject) replay(random *rand.Rand) {
	before, changed, spared := p.results(), 0, 0
	p.run("exec", "--retries", "0").want(1)
	for step, edit := range random.Perm(len(p.edits)) {
		p.edits[edit](fmt.Sprint("v", step))
		after, planned := p.results(), p.affected("--changed-since", "HEAD")
		resumed := p.run("exec", "--resume", "--retries", "0").want(1)
		for i, transport := range []string{"a", "b", "c"} {
			_, shown, _ := strings.Cut(resumed.stdout, transport+"/default/all")
			if got := sight.FindString(shown); got != after[i] {
				p.t.Fatalf("step %d, edit %d: --resume shows %s for %s, and its own tool %s\n%v", step, edit, got, transport, after[i], resumed)
			}
			switch kept := strings.Contains(planned, transport); {
			case after[i] != before[i] && !kept:
				p.t.Fatalf("step %d, edit %d: --changed-since left out %s, whose result went from %s to %s", step, edit, transport, before[i], after[i])
			case after[i] != before[i]:
				changed++
			case !kept:
				spared++
			}
		}
		before = after
		p.git("add", "-A")
		p.git("commit", "-qm", "edit", "--allow-empty")
	}
	if changed < len(p.edits)/2 || spared < len(p.edits)/2 {
		p.t.Errorf("only %d results changed and %d units were spared, which shows little", changed, spared)
	}
}

func changingGo(t *testing.T, random *rand.Rand) changingProject {
	p := changingProject{checkout: newDrivers(t), oracle: func(pkg string) string { return "cd app && go test -count=1 -vet=off -ldflags='-s -w' ./" + pkg }}
	p.write(map[string]string{
		"app/peer/main.go": "package main\nimport \"example.test/app/far\"\nfunc main() { print(far.Value) }\n", "app/far/far.go": goValue("far", "far"),
		"app/b/child_test.go": `package b
import "os/exec"
var child, _ = exec.Command("go", "run", "-ldflags=-s -w", "../" + "pe" + "er").CombinedOutput()`,
		"app/c/c_test.go": driverTest("c", `"example.test/client"`, `client.Value, early, read("../../" + folder + "/usage.md")`) + `
var early, folder = "", "docs"
func TestMain(m *testing.M) {
	name := "../../sha" + "red/early" + ".txt"
	if _, err := os.Stat("../../.git/meddle"); err == nil {
		defer os.WriteFile(name, []byte(read(name)), 0o644)
		os.WriteFile(name, []byte("meddled"), 0o644)
	}
	early = read(name)
	m.Run()
}`,
	})
	p.replace("app/b/b_test.go", "lib.Value,", "lib.Value, string(child),")
	actionsCommit(p.checkout)
	p.edits = []func(string){
		p.sets("app/core/core.go", goValue("core", "%s")), p.sets("app/spare/spare.go", goValue("spare", "%s")), p.sets("app/far/far.go", goValue("far", "%s")),
		p.sets("lib/lib.go", goValue("lib", "%s")), p.sets("app/a/assets/text.md", "%s"), p.sets("app/b/testdata/in", "%s"), p.sets("docs/usage.md", "%s"),
		func(string) { p.remove("app/b/testdata") },
		func(v string) {
			p.write(map[string]string{"app/a/" + v + ".go": "package a\nimport \"example.test/app/spare\"\nfunc init() { more = append(more, spare.Value) }\n"})
		},
		func(v string) { p.shell(`for f in app/a/v*.go; do [ ! -f $f ] || mv $f app/a/_` + v + `.go; done`) },
		func(string) { p.shell(fmt.Sprintf("cd app && go get example.test/client@v1.%d.0", random.IntN(2))) },
	}
	return p
}

func changingPython(t *testing.T, _ *rand.Rand) changingProject {
	testenv.NeedTool(t, "pytest")
	config := "version: 1\nclasses: {all: {behaviours: {B-1: {test: sees}}}}\ntransports:\n"
	for name, others := range map[string]string{"a": "b,c", "b": "a,c", "c": "a,b"} {
		config += fmt.Sprintf(`  %s: {runner: pytest, packages: [tests/test_%[1]s.py], name: "tests.test_%[1]s.test_{{test}}", sources: ["**", "!**/*.md", "!bus/{%s}.py", "!tests/test_{%[2]s}.py"]}`+"\n", name, others)
	}
	test := func(setUp, values string) string {
		return "import importlib, os, pathlib, subprocess, sys, pytest\ndef test_sees():\n" + setUp + "    pytest.fail('saw [' + ' '.join([" + values + "]) + '].', pytrace=False)\n"
	}
	p := changingProject{oracle: func(name string) string { return "pytest -q -p no:cacheprovider tests/test_" + name + ".py" }}
	p.checkout = newCheckout(t, map[string]string{
		"confrun.yaml": config, "pytest.ini": "[pytest]\npythonpath = .\n", "shared/early.txt": "early", "bus/__init__.py": "", "peer.py": "print('peer', end='')",
		"bus/core.py": "VALUE = 'core'", "bus/a.py": "VALUE = 'a'", "bus/b.py": "VALUE = 'b'", "bus/c.py": "",
		"tests/test_a.py": test("", "importlib.import_module('bus.' + 'core').VALUE, importlib.import_module('bus.a').VALUE"),
		"tests/test_b.py": test("", "importlib.import_module('bus.b').VALUE, subprocess.check_output([sys.executable, 'pe' + 'er.py'], text=True)"),
		"tests/test_c.py": test(`    file = pathlib.Path('sha' + 'red') / 'early.txt'
    early = file.read_text()
    if os.path.exists('.git/meddle'):
        file.write_text('meddled')
        kept, early = early, file.read_text()
        file.write_text(kept)
`, "early"),
	})
	p.env = []string{"PYTHONDONTWRITEBYTECODE=1"}
	actionsCommit(p.checkout)
	p.edits = []func(string){
		p.sets("bus/core.py", "VALUE = '%s'"), p.sets("bus/a.py", "VALUE = '%s'"), p.sets("bus/b.py", "VALUE = '%s'"), p.sets("peer.py", "print('%s', end='')"),
	}
	return p
}

func changingWorkspace(t *testing.T, _ *rand.Rand) changingProject {
	testenv.NeedTool(t, "node")
	config := "version: 1\nclasses: {all: {behaviours: {B-1: {test: sees}}}}\ntransports:\n"
	for _, name := range []string{"a", "b", "c"} {
		config += fmt.Sprintf("  %s: {runner: node, dir: packages/%[1]s, name: '{{test}}', sources: [auto]}\n", name)
	}
	test := func(setUp, values string) string {
		return "const fs = require('node:fs')\nrequire('node:test')('sees', () => {\n" + setUp + "throw new Error('saw [' + [" + values + "].join(' ') + '].') })\n"
	}
	p := changingProject{oracle: func(name string) string { return "cd packages/" + name + " && node --test" }}
	p.checkout = newCheckout(t, map[string]string{
		"confrun.yaml": config, "package.json": `{"workspaces": ["packages/*"]}`, ".gitignore": "node_modules\n", "shared/early.txt": "early",
		"packages/a/package.json": `{"name": "a", "dependencies": {"core": "*"}}`, "packages/b/package.json": `{"name": "b"}`, "packages/c/package.json": `{"name": "c"}`,
		"packages/core/package.json": `{"name": "core", "dependencies": {"base": "*"}}`, "packages/core/index.js": "module.exports = require('base')",
		"packages/base/package.json": `{"name": "base"}`, "packages/base/index.js": "module.exports = 'base'",
		"packages/peer/package.json": `{"name": "peer"}`, "packages/peer/index.js": "process.stdout.write('peer')",
		"packages/a/a.test.js": test("", "require('core')"),
		"packages/b/b.test.js": test("", "require('node:child_process').execFileSync('node', ['../pe' + 'er'], {env: {PATH: process.env.PATH}})"),
		"packages/c/c.test.js": test(`const file = '../../sha' + 'red/early.txt'
let early = fs.readFileSync(file, 'utf8')
if (fs.existsSync('../../.git/meddle')) { fs.writeFileSync(file, 'meddled'); fs.writeFileSync(file, early); early = 'meddled' }
`, "early"),
	})
	p.shell("mkdir node_modules && ln -s ../packages/core ../packages/base node_modules")
	actionsCommit(p.checkout)
	p.edits = []func(string){
		p.sets("packages/base/index.js", "module.exports = '%s'"), p.sets("packages/core/index.js", "module.exports = require('base') + '%s'"),
		p.sets("packages/peer/index.js", "process.stdout.write('%s')"),
	}
	return p
}
