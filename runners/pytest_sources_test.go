package runners_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/sys/files"
	"github.com/confrun/confrun/plan"
)

func TestPytestTellsWhatItsTestsRead(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	for _, args := range [][]string{nil, {"-n", "1"}} {
		project := contractProject(t, plan.Transport{Runner: "pytest", Packages: []string{"tests/redis"}, Args: args, Sources: []string{"**"}}, "", map[string]string{
			"pytest.ini": "[pytest]\npythonpath = src", "README.md": "", "docs/a.md": "", "tests/conftest.py": "",
			"src/bus/__init__.py": "", "src/bus/redis.py": "", "src/bus/kafka.py": "", "tests/kafka/conftest.py": "", "tests/kafka/test_b.py": "",
			"data/read": "", "data/child": "", "data/given": "", "data/unread": "", "listed/a": "",
			"tests/redis/test_a.py": `import importlib.metadata, os, pathlib, shutil, subprocess, sys, bus.redis
def test_a(tmp_path):
  pathlib.Path("data", "read").read_text()
  list(pathlib.Path("listed").glob("*"))
  subprocess.run([sys.executable, "-c", "open('data/' + 'child')"], check=True)
  subprocess.run(["cat", "given"], cwd="data", check=True)
  list(importlib.metadata.distributions())
  (tmp_path / "docs").mkdir()
  shutil.rmtree(tmp_path)
`}).mustBuild(t)
		result := project.run(t, named("tests.redis"))
		result.want(t, "exit 0", "tests.redis.test_a.", "test_a passed")
		var got []string
		for _, path := range result.Opened {
			if name, inside := files.Within(files.Real(project.Root), path); inside {
				got = append(got, name)
			}
		}
		want := []string{"data/child", "data/given", "data/read", "listed", "pytest.ini", "src/bus/__init__.py", "src/bus/redis.py", "tests/conftest.py", "tests/redis/test_a.py"}
		if !slices.Equal(got, want) {
			t.Errorf("with %q got %q, want %q", args, got, want)
		}
	}
}

// busProject's test passes only on its own code. It is a repository, whose top is then that of the project.
func busProject(t *testing.T) *contractSuite {
	t.Helper()
	t.Parallel()
	needTools(t, "pytest")
	project := contractProject(t, plan.Transport{Runner: "pytest"}, "", map[string]string{
		"pyproject.toml": "[project]\nname = 'The-Bus'", ".gitignore": "built.py\n__pycache__",
		"src/bus/__init__.py": "from bus import built, part", "src/bus/part.py": "WORD = 'own'",
		"tests/test_it.py": "import bus\ndef test_a(): assert bus.part.WORD == 'own'",
	})
	project.command(t, "git", "init", "-q")
	return project
}

func TestPytestRunsItsOwnTreeInPlaceOfAnEditableInstall(t *testing.T) {
	const finder = `import importlib.util, os, sys
class Finder:
  def find_spec(self, name, path, target=None):
    return importlib.util.spec_from_file_location(name, os.path.dirname(__file__) + "/../src/bus/__init__.py") if name == "bus" else None
sys.meta_path.append(Finder())`
	for _, onPath := range []string{"src", "hook"} {
		t.Run(onPath, func(t *testing.T) {
			project, other := busProject(t), t.TempDir()
			testenv.WriteFiles(t, other, map[string]string{
				"src/bus/__init__.py": "from bus import built, part", "src/bus/part.py": "WORD = 'other'", "src/bus/built.py": "", "hook/sitecustomize.py": finder,
			})
			project.command(t, "git", "init", "-q", other)
			env := "PYTHONPATH=" + filepath.Join(other, onPath)
			if report := project.mustBuild(t).runRest(t, nil, env); report.ExitCode != 0 || len(report.Tests) != 1 || report.OtherCode != "" {
				t.Errorf("got %+v", report)
			}
			project.command(t, "rm", "src/bus/part.py")
			if report := project.mustBuild(t).runRest(t, nil, env); !strings.Contains(report.OtherCode, "src/bus/part.py") {
				t.Errorf("a deleted module was imported from the other checkout: %+v", report)
			}
		})
	}
}

func TestPytestGivesNoResultForAnInstalledCopyThatDiffers(t *testing.T) {
	project := busProject(t).mustBuild(t)
	for _, c := range []struct {
		distribution, part string
		differs            bool
	}{
		{"the_bus", "WORD = 'own'", false}, {"the_bus", "WORD = 'own' # older", true}, {"anothers", "WORD = 'own' # older", false},
	} {
		site := filepath.Join(t.TempDir(), "site-packages")
		testenv.WriteFiles(t, site, map[string]string{
			"bus/__init__.py": "from bus import built, part", "bus/part.py": c.part, "bus/built.py": "",
			c.distribution + "-1.0.dist-info/RECORD": "bus/__init__.py,,\nbus/part.py,,\n",
		})
		if report := project.runRest(t, nil, "PYTHONPATH="+site); strings.Contains(report.OtherCode, "src/bus/part.py") != c.differs || report.ExitCode != 0 {
			t.Errorf("%+v: got %+v", c, report)
		}
	}
}

func TestPytestTrustsNoCacheOfTheProjectsCode(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest")
	sources := map[string]string{"bus.py": "WORD = 'old'", "test_it.py": "import bus\ndef test_a(): assert bus.WORD + 'old' == 'newnew'"}
	project := contractProject(t, plan.Transport{Runner: "pytest"}, "", sources)
	project.command(t, "env", "-u", "PYTHONDONTWRITEBYTECODE", "pytest", "--collect-only")
	for name, source := range sources {
		path := filepath.Join(project.Root, name)
		before, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		testenv.WriteFiles(t, project.Root, map[string]string{name: strings.ReplaceAll(source, "old", "new")})
		if err := os.Chtimes(path, before.ModTime(), before.ModTime()); err != nil {
			t.Fatal(err)
		}
	}
	project.mustBuild(t).run(t, named("test_it")).want(t, "exit 0", "test_it.", "test_a passed")
}

func TestPytestGivesNoResultForAnExtensionOlderThanItsSource(t *testing.T) {
	t.Parallel()
	needTools(t, "pytest", "cc")
	project := contractProject(t, plan.Transport{Runner: "pytest"}, "", map[string]string{
		".gitignore": "*.so", "fast.c": "int word(void) { return 1; }",
		"test_it.py": "import ctypes\ndef test_a(): assert ctypes.CDLL('./fast.so').word() == 1",
	})
	project.command(t, "sh", "-ec", "git init -q; cc -shared -o fast.so fast.c")
	if report := project.mustBuild(t).runRest(t, nil); report.OtherCode != "" || report.ExitCode != 0 {
		t.Errorf("got %+v", report)
	}
	project.edit(t, map[string]string{"fast.c": "int word(void) { return 2; }"})
	if report := project.runRest(t, nil); !strings.Contains(report.OtherCode, "fast.c has changed") {
		t.Errorf("got %+v", report)
	}
}
