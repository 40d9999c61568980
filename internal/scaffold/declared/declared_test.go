package declared

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type files = map[string]string

const ciFile = ".github/workflows/ci.yml"

func read(tree files) Project {
	return Read(slices.Sorted(maps.Keys(tree)), func(name string) string { return tree[name] })
}

// step gives a workflow whose one job has some keys, and runs a script.
func step(keys, script string) string {
	return fmt.Sprintf("jobs: {test: {%s steps: [{run: %q}]}}", keys, script)
}

// spell gives each command as "dir: NAME=value words".
func spell(commands []Command) (lines []string) {
	for _, c := range commands {
		line := c.Dir + ":"
		for _, name := range slices.Sorted(maps.Keys(c.Env)) {
			line += " " + name + "=" + c.Env[name]
		}
		lines = append(lines, line+" "+strings.Join(c.Words, " "))
	}
	return lines
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAScriptIsSplitAsAShellWould(t *testing.T) {
	for script, want := range map[string][][]string{
		`a "b c" 'd "e"' f\ g ""`:  {{"a", "b c", `d "e"`, "f g", ""}},
		`a "\"b\" \d" 'e\'`:        {{"a", `"b" \d`, `e\`}},
		"a && b; c | d\r\ne":       {{"a"}, {"b"}, {"c"}, {"d"}, {"e"}},
		"a \\\n b # c\n# d\ne#f":   {{"a", "b"}, {"e#f"}},
		"a > log\nb 2>log c":       {{"a"}, {"b"}},
		"a 'with no closing quote": {{"a", "with no closing quote\n"}},
	} {
		same(t, want, split(script))
	}
}

func TestTheCommandsOfCI(t *testing.T) {
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"variables of the workflow, the job and the step, and no secret": {files{ciFile: `
env: {A: top, B: top}
jobs: {test: {env: {B: job, KEY: "${{ secrets.KEY }}"}, steps: [{run: "one ${{ env.B }}", env: {C: step}}, {run: two}]}}`},
			[]string{".: A=top B=job C=step one job", ".: A=top B=job two"}},
		"the working folder of a step, a job or the workflow": {files{ciFile: `
defaults: {run: {working-directory: top}}
jobs:
  a: {steps: [{run: one}, {run: two, working-directory: "${{ github.workspace }}/step"}]}
  b: {defaults: {run: {working-directory: job}}, steps: [{run: "cd sub && three"}]}`},
			[]string{"top: one", "step: two", "job/sub: three"}},
		"each value of a matrix":             {files{ciFile: step("strategy: {matrix: {e: [a, b]}},", "run ${{ matrix.e }} ${{ inputs.x }}")}, []string{".: run a $UNKNOWN", ".: run b $UNKNOWN"}},
		"no job on a system without brokers": {files{ciFile: step("runs-on: macos-latest,", "one"), ".github/workflows/b.yaml": step("runs-on: windows-2025,", "two")}, nil},
		"a damaged workflow":                 {files{ciFile: "jobs: ["}, nil},
		"CircleCI":                           {files{".circleci/config.yml": "jobs: {a: {steps: [{run: {name: x, command: one}}, {run: two}]}}"}, []string{".: one", ".: two"}},
		"GitLab":                             {files{".gitlab-ci.yml": "test: {image: x, before_script: [one], script: [two]}"}, []string{".: one", ".: two"}},
		"a variable for one command, and one for all that follow": {files{ciFile: step("", "A=1 one\nexport B=2\nsudo env C=3 two $B --x=y")},
			[]string{".: A=1 one", ".: B=2 C=3 two 2 --x=y"}},
		"a script that calls itself": {files{ciFile: step("", "bash ./ci/test.sh"), "ci/test.sh": "./ci/test.sh\none"}, []string{".: one"}},
		"a target and what it needs, and no other": {files{ciFile: step("", "make A=1 all"), "Makefile": "all: unit\n\t@one\n\t$(MAKE) last\nunit last:\n\t-two\nsoak:\n\tthree\n"},
			[]string{".: A=1 two", ".: A=1 one", ".: A=1 two"}},
		"a package's script, with the caller's flags and its dotenv file": {
			files{ciFile: step("", "pnpm run unit --flag"), "package.json": `{"scripts": {"unit": "lint && dotenv -e a.env -- jest"}}`, "a.env": "A=1"},
			[]string{".: pnpm run unit", ".: lint", ".: A=1 jest --flag"}},
		"tox behind a launcher": {files{ciFile: step("", "uv run tox\npython -m tox"), "tox.ini": "[testenv]\ncommands = one"}, []string{".: one", ".: one"}},
	} {
		t.Run(name, func(t *testing.T) { same(t, c.want, spell(read(c.files).CI)) })
	}
}

func TestTheUsualCommands(t *testing.T) {
	project := read(files{
		"Makefile":        "test:\n\tone\nlint:\n\tnever\n",
		"js/package.json": `{"scripts": {"test": "two", "test:live": "three", "lint": "never"}}`,
		"tox.ini": `[testenv]
setenv =
  A = all
  live: B = live
commands =
  # a comment
  unit: four {posargs:t/unit}
  live: {envpython} five {toxinidir}/t {posargs}
[testenv:docs]
commands = six
[flake8]
commands = never`,
	})
	same(t, []string{".: one", "js: two", ".: A=all four t/unit", ".: A=all B=live python five ./t", ".: A=all six"}, spell(project.Usual))
	same(t, []string{"js: three"}, spell(project.Scripts))
}

func TestContainers(t *testing.T) {
	const plain = "mq kafka:1 [9092:9092] map[A:1] [] [] []"
	const run = "docker run -d --rm --name mq -p 9092:9092 -e A=1 -e KEY=$KEY kafka:1"
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"a job's services": {files{ciFile: step("strategy: {matrix: {v: [1, 2]}}, services: {mq: {image: 'kafka:${{ matrix.v }}', ports: ['9092:9092'], env: {A: 1, KEY: '${{ secrets.KEY }}'}}},", "")}, []string{plain}},
		"a step, once":     {files{ciFile: step("", run+"\n"+run)}, []string{plain}},
		"tox-docker":       {files{"tox.ini": "[testenv]\ncommands = a: one\ndocker =\n  a: mq\n  b: other\n[docker:mq]\nimage = kafka:1\nports = 9092:9092\nenvironment =\n  A=1\n[docker:other]\nimage = never"}, []string{plain}},
		"any target":       {files{"Makefile": "up:\n\t" + run}, []string{plain}},
		"any script":       {files{"package.json": `{"scripts": {"up": "` + run + `"}}`}, []string{plain}},
		"a justfile":       {files{"Justfile": "up:\n  " + run}, []string{plain}},
		"prose":            {files{"CONTRIBUTING.md": "Run `" + run + "` first."}, []string{plain + " in prose"}},
		"mounts, a command and the host's network": {files{"ci/up.sh": "docker run -dit --network host --entrypoint=sh \\\n -v $(pwd)/conf:/conf -v data:/data nats -js"},
			[]string{" nats [] map[] [./ci/conf:/conf data:/data] [sh] [-js] on the host's network"}},
		"an image that is not spelled out": {files{"up.sh": "docker run $IMAGE"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, c := range read(c.files).Containers {
				line := fmt.Sprint(c.Name, " ", c.Image, " ", c.Ports, c.Env, c.Volumes, c.Entrypoint, c.Command)
				if c.InProse {
					line += " in prose"
				}
				if c.HostNetwork {
					line += " on the host's network"
				}
				got = append(got, line)
			}
			same(t, c.want, got)
		})
	}
}

func TestTheContainersOfADocumentAreAlternatives(t *testing.T) {
	const two = "docker run kafka\ndocker run zookeeper"
	same(t, 1, len(read(files{"README.md": two}).Containers[0].Job.Containers))
	same(t, 2, len(read(files{"up.sh": two}).Containers[0].Job.Containers))
}
