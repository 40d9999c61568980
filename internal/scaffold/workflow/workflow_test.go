package workflow

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/confrun/confrun/internal/dev/testenv"
)

type project struct {
	transport  string
	files      map[string]string
	want, lack []string // in the two files, or for want also in the notes
}

func ci(job string) map[string]string {
	return map[string]string{".github/workflows/ci.yml": "on: [push]\njobs:\n  test:" + job}
}

var projects = map[string]project{
	"go, from the module that asks for the most": {
		transport: "{runner: go, dir: a, sources: auto}\n  other: {runner: go, dir: b}",
		files:     map[string]string{"a/go.mod": "go 1.9\n", "b/go.mod": "go 1.25\n"},
		want:      []string{"go-version-file: b/go.mod", "setup-all-jobs: true", "# coverage: true"},
		lack:      []string{"go.sum", "versions:"},
	},
	"uv": {
		transport: "{runner: pytest}",
		files:     map[string]string{"uv.lock": "", "pyproject.toml": "[project]\nrequires-python = '>=3.10'\n[dependency-groups]\ndev = ['pytest-cov']\n"},
		want:      []string{"python-version-file: pyproject.toml", "uv sync", "--frozen", ".venv/bin/python -c", "~/.cache/uv", "\n      coverage: true", "coverage report"},
	},
	"poetry in a folder": {
		transport: "{runner: pytest, dir: py/tests}",
		files:     map[string]string{"py/poetry.lock": "", "py/.python-version": "3.12"},
		want:      []string{"python-version-file: py/.python-version", "working-directory: py\n", "poetry install", "poetry run python -c"},
	},
	"pip": {
		transport: "{runner: pytest}",
		files: map[string]string{
			"pyproject.toml":        "[project]\n[project.optional-dependencies]\ndocs = []\ntest = []\n[dependency-groups]\ndev = []\n",
			"requirements/test.txt": "", "requirements/docs.txt": "",
		},
		want: []string{"pip install pytest -r requirements/test.txt --group dev -e '.[test]'"},
	},
	"tox": {
		transport: "{runner: pytest}",
		files:     map[string]string{"tox.ini": "[testenv]\ndeps = pytest\n"},
		want:      []string{`tox devenv -e "py"`},
	},
	"npm, built by the config": {
		transport: "{runner: jest, build: [npm, run, build]}",
		files:     map[string]string{"package.json": `{"scripts": {"build": "tsc"}}`, "package-lock.json": "", ".nvmrc": "22\n"},
		want:      []string{"node-version-file: .nvmrc", "npm ci"},
		lack:      []string{"run build"},
	},
	"a pnpm workspace with a stale .nvmrc": {
		transport: "{runner: vitest, dir: packages/a}\n  other: {runner: vitest, dir: packages/b}",
		files:     map[string]string{"package.json": `{"scripts": {"build": "tsc"}}`, "pnpm-lock.yaml": "lockfileVersion: '6.0'", "packages/a/package.json": "{}", ".nvmrc": "v14.15.1"},
		want:      []string{"node-version: lts/*", "pnpm@8\n        pnpm install\n    - name: Build\n      shell: bash\n      run: pnpm run build\n    # Keep"},
	},
	"Yarn, with a runner that measures nothing": {
		transport: "{runner: mocha}",
		files:     map[string]string{"package.json": `{"packageManager": "yarn@4.1.0"}`, "yarn.lock": "__metadata:\n", "codecov.yml": ""},
		want:      []string{"corepack enable", "yarn install --immutable"},
		lack:      []string{"coverage: true"},
	},
	"Maven": {
		transport: "{runner: maven}",
		files:     map[string]string{"pom.xml": "<maven.compiler.release>21</maven.compiler.release>"},
		want:      []string{`java-version: "21"`, "cache: maven"},
	},
	"Gradle": {
		transport: "{runner: gradle}",
		files:     map[string]string{"build.gradle": "sourceCompatibility = '11'"},
		want:      []string{`java-version: "17"`, "cache: gradle"},
	},
	".NET": {
		transport: "{runner: dotnet}",
		files:     map[string]string{"global.json": "{}", "a/a.csproj": "<TargetFrameworks>net8.0;net9.0;netstandard2.0</TargetFrameworks>"},
		want:      []string{"global-json-file: global.json", "8.0.x\n          9.0.x\n"},
	},
	"a command in a folder whose name is an expression": {
		transport: `{runner: command, dir: "${{ github.token }}: a"}`,
		files:     map[string]string{"${{ github.token }}: a/Cargo.toml": ""},
		want:      []string{`working-directory: '${{ ''${{'' }} github.token }}: a'`, "rustup toolchain install", "cargo-nextest"},
	},
	"a matrix of systems, versions and tox environments": {
		transport: "{runner: pytest}",
		files: ci(`
    runs-on: ${{ matrix.os }}
    continue-on-error: ${{ matrix.unstable }}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-latest]
        interpreter: [3.8, 3.9, 3.10, "3.11"]
        exclude: [{os: ubuntu-latest, interpreter: 3.9}]
        include:
          - {interpreter: 3.10, tox: py310}
          - {interpreter: "3.11", tox: py311}
          - {interpreter: "3.12", os: macos-latest}
          - {interpreter: 3.15-dev, os: ubuntu-latest, unstable: true}
    steps:
      - {uses: actions/checkout@v4, with: {submodules: true}}
      - uses: actions/setup-python@0123456789012345678901234567890123456789 # v7.0.0
        with: {python-version: "${{ matrix.interpreter }}"}
      - {if: "matrix.os == 'windows-latest'", run: choco install openssl}
      - {if: "matrix.os != 'windows-latest'", run: ./on-linux}
      - run: pip install tox pytest-cov && tox -e lint && tox -e ${{ matrix.tox }},report
      - uses: codecov/codecov-action@v5
        with: {token: "${{ secrets.CODECOV_TOKEN }}", files: out.xml, flags: "${{ matrix.os }}"}
`),
		want: []string{
			`versions: "3.10 3.11"`, "Left out the versions 3.8, 3.15-dev", "submodules: true", "6789 # v7.0.0",
			"python-version: ${{ env.CONFRUN_LANGUAGE_VERSION }}", "    - shell: bash\n      run: ./on-linux",
			`pip install tox pytest-cov` + "\n" + `        tox devenv -e "${{ fromJSON('{"3.10":"py310","3.11":"py311"}')[env.CONFRUN_LANGUAGE_VERSION] }}"`,
			"files: ${{ runner.temp }}/coverage/coverage.xml\n          token: ${{ secrets.CODECOV_TOKEN }}",
		},
		lack: []string{"matrix.", "choco", "lint", "out.xml"},
	},
	"versions of Go that are too old": {
		transport: "{runner: go}",
		files: ci(`
    runs-on: ubuntu-latest
    strategy: {matrix: {go: [1.9, 1.19.x, "1.20", 1.21.x, "1.26"]}}
    steps:
      - {uses: actions/setup-go@v5, with: {go-version: "${{ matrix.go }}"}}
      - run: go test ./...
`),
		want: []string{`versions: "1.21.x 1.26"`, "Left out the versions 1.9, 1.19.x, 1.20"},
	},
	"steps that start brokers, lint, publish or read secrets": {
		transport: "{runner: jest}",
		files: ci(`
    runs-on: ubuntu-latest
    defaults: {run: {working-directory: js}}
    env: {LEVEL: debug, NPM_TOKEN: "${{ secrets.NPM_TOKEN }}"}
    steps:
      - {uses: actions/setup-node@v4, with: {node-version: 22, token: "${{ secrets.PAT }}"}}
      - uses: supercharge/redis-github-action@1.8.0
      - {name: Log in, run: 'echo "$NPM_TOKEN" >.npmrc'}
      - {id: key, run: 'echo "value=${{ secrets.KEY }}" >>"$GITHUB_OUTPUT"'}
      - run: ./unlock ${{ steps.key.outputs.value }}
      - run: |
          docker compose \
            up -d
          yarn --frozen-lockfile && yarn lint
          until nc -z localhost 5672; do
            echo "waiting; still"
          done
          [ -d dist ] && yarn build
      - run: sudo apt-get update && sudo apt-get install -y rabbitmq-server
      - run: npm publish --dry-run
      - {run: yarn test:integration, env: {MODE: real}}
      - run: ./after-the-tests
`),
		want: []string{
			`node-version: "22"`, "LEVEL: debug\n        MODE: real", `"Log in"`, "Left out the variables NPM_TOKEN",
			"working-directory: js\n      shell: bash\n      run: |-\n        yarn --frozen-lockfile\n        [ -d dist ] && yarn build\n",
		},
		lack: []string{"secrets.PAT", "NPM_TOKEN", "secrets.KEY", "unlock", "redis", "docker", "waiting", "apt-get", "lint", "publish", "yarn test", "after-the-tests", "Install the packages"},
	},
	"the job that runs on every change, with a manager's flags": {
		transport: "{runner: pytest}",
		files: map[string]string{
			".github/workflows/a-release.yml": "on: {push: {tags: ['*']}}\njobs: {integration: {runs-on: ubuntu-latest, steps: [{run: ./released}, {run: pytest}]}}",
			".github/workflows/broken.yml":    "jobs: [",
			".github/workflows/ci.yml": `
on: pull_request
jobs:
  windows: {runs-on: windows-latest, steps: [{run: ./windows}, {run: pytest}]}
  linux: {runs-on: ubuntu-latest, steps: [{uses: astral-sh/setup-uv@v9}, {run: uv run --extra kafka pytest -x}]}
`,
		},
		want: []string{"the job linux of", "run: uv run --extra kafka python -c", "actions/setup-python@"},
		lack: []string{"released", "windows", "pip install"},
	},
	"a task that installs and tests, under a computed matrix": {
		transport: "{runner: maven}",
		files: ci(`
    runs-on: ubuntu-latest
    strategy: {matrix: "${{ fromJSON(needs.list.outputs.matrix) }}"}
    steps:
      - {uses: actions/setup-java@v4, with: {java-version: "${{ matrix.java }}"}}
      - run: mvn install -DskipTests
      - run: make test
`),
		want: []string{`java-version: "17"`, "mvn install -DskipTests"},
		lack: []string{"setup-java@v4", "make test", "versions:"},
	},
	"a tool that is installed, and packages that are not": {
		transport: "{runner: node}",
		files: map[string]string{
			"package.json":             "{}",
			".github/workflows/ci.yml": "jobs: {test: {runs-on: ubuntu-latest, steps: [{run: npm install -g tsx}, {run: npm test}]}}",
		},
		want: []string{"run: npm install -g tsx\n", "run: npm install\n"},
	},
	"coverage without the plugin that confrun measures with": {
		transport: "{runner: pytest}",
		files:     ci(" {runs-on: ubuntu-latest, steps: [{run: coverage run -m pytest}]}"),
		want:      []string{"For coverage, add pytest-cov", "# coverage: true"},
	},
	"coverage of a project that is installed as a copy": {
		transport: "{runner: pytest}",
		files:     ci(` {runs-on: ubuntu-latest, steps: [{run: "pip install -U '.[a,b]' x\npip install -e .\nuv pip install --system . && ls ."}, {run: pytest --cov}]}`),
		want:      []string{"pip install -U -e '.[a,b]' x\n", "pip install -e .\n", "--system -e . && ls .\n"},
	},
	"the repository's own action, under a matrix of objects": {
		transport: "{runner: go}",
		files: map[string]string{
			".github/actions/go/action.yml":    "runs: {using: composite, steps: [{uses: actions/setup-go@v5}]}",
			".github/actions/stack/action.yml": "runs: {using: composite, steps: [{run: docker compose up -d}]}",
			".github/workflows/ci.yml": ci(`
    runs-on: ubuntu-latest
    strategy: {matrix: {on: [{go: 1.25.x}, {go: stable}]}}
    steps:
      - {uses: ./.github/actions/go, with: {version: "${{ matrix.on.go }}"}}
      - uses: ./.github/actions/stack
      - run: go test ./...
`)[".github/workflows/ci.yml"],
		},
		want: []string{`versions: "1.25.x stable"`, "./.github/actions/go"},
		lack: []string{"actions/stack", "setup-go"},
	},
}

func (p project) draft(t *testing.T) (workflow, action, notes string) {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, p.files)
	drafted, said, err := Draft(t.Context(), Request{Config: filepath.Join(dir, "confrun.yaml"), Text: "transports:\n  bus: " + p.transport})
	if err != nil {
		t.Fatal(err)
	}
	return drafted[0].Text, drafted[1].Text, strings.Join(said, "\n")
}

func TestTheSetUpFitsTheProject(t *testing.T) {
	for name, p := range projects {
		t.Run(name, func(t *testing.T) {
			workflow, action, notes := p.draft(t)
			for _, want := range p.want {
				if !strings.Contains(workflow+action+notes, want) {
					t.Errorf("want %q", want)
				}
			}
			for _, unwanted := range p.lack {
				if strings.Contains(workflow+action, unwanted) {
					t.Errorf("do not want %q", unwanted)
				}
			}
			if t.Failed() {
				t.Log(workflow, action, notes)
			}
		})
	}
}

func TestNoRepositoryIsNamedButGitHubsAndTheProjectsOwn(t *testing.T) {
	for name, p := range projects {
		workflow, action, _ := p.draft(t)
		for _, called := range regexp.MustCompile(`uses: (\S+)`).FindAllStringSubmatch(workflow+action, -1) {
			if !regexp.MustCompile(`^(actions/|\./|<owner>/)`).MatchString(called[1]) && !strings.Contains(fmt.Sprint(p.files), called[1]) {
				t.Errorf("%s: calls %s", name, called[1])
			}
		}
	}
}

func TestWhatIsWrittenPassesActionlint(t *testing.T) {
	testenv.NeedTool(t, "actionlint", "shellcheck")
	written := map[string]string{}
	for name, p := range projects {
		workflow, action, _ := p.draft(t)
		var composite struct{ Runs struct{ Steps []step } }
		if err := yaml.Unmarshal([]byte(action), &composite); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, action)
		}
		// actionlint reads only a job's steps.
		written[name+".yml"] = workflow + "  set-up:\n    runs-on: ubuntu-latest\n    steps:\n" + encode(composite.Runs.Steps, 6)
	}
	lint := exec.CommandContext(t.Context(), "actionlint")
	lint.Dir = t.TempDir()
	testenv.WriteFiles(t, lint.Dir, written)
	for name := range written {
		lint.Args = append(lint.Args, name)
	}
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestAPushRunsOnlyOnTheDefaultBranch(t *testing.T) {
	dir := t.TempDir()
	for _, args := range []string{"init -q -b feature", "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/c++"} {
		if out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	drafted, _, err := Draft(t.Context(), Request{Config: filepath.Join(dir, "confrun.yaml")})
	if want := "  push:\n    branches: [\"c\\\\+\\\\+\"]\n  pull_request:\n"; err != nil || !strings.Contains(drafted[0].Text, want) {
		t.Errorf("want %q, got %v and %v", want, err, drafted)
	}
}
