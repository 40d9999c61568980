package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/sources"
	"github.com/confrun/confrun/plan"
)

// BenchmarkWatch makes the same edit in two checkouts, so that neither contender builds for the other.
func BenchmarkWatch(benchmark *testing.B) {
	b := setUp(benchmark)
	h := b.byHand("redis")
	other, err := sources.Copy(b.Context(), b.plan, filepath.Join(b.work, "other"))
	b.must(err)
	edits := 0
	save := func(root string) {
		edits++
		testenv.WriteFiles(b, root, map[string]string{"examples/redis/edit.go": fmt.Sprintf("package redis\n\nvar Edit = %d\n", edits)})
	}
	save(b.plan.Root)
	watch := b.in(b.plan.Root).command(b.confrun, "exec", "redis", "--configuration", "default", "--watch")
	output, err := watch.StdoutPipe()
	b.must(err)
	b.must(watch.Start())
	defer func() {
		_ = watch.Process.Signal(os.Interrupt)
		_ = watch.Wait() // it exits 130
	}()
	lines := bufio.NewScanner(output)
	verdict := func() {
		for lines.Scan() {
			if strings.Contains(lines.Text(), " units: ") {
				break
			}
		}
		if !strings.Contains(lines.Text(), "4 units: 4 passed") {
			b.Fatalf("the round ended with %q", lines.Text())
		}
	}
	verdict()
	h.onBroker(false, func(env []string) {
		byHand := func() {
			save(other)
			b.in(filepath.Join(other, h.transport.Dir), env...).do("go", "test", "-count=1", "-parallel=64", "-run="+runPattern(h.units), "./redis")
		}
		byHand()
		compare(b.B, "from a save to its verdict, on a kept Redis",
			contender{"go test -run", byHand}, contender{"confrun exec --watch", func() { save(b.plan.Root); verdict() }})
	})
}

func BenchmarkResumeInALargeRepository(benchmark *testing.B) {
	b := setUp(benchmark)
	tree := map[string]string{"go.mod": "module large\n", "suite/a_test.go": "package suite\nimport \"testing\"\nfunc TestA(*testing.T) {}\n"}
	for i := range 50_000 {
		tree[fmt.Sprintf("data/%d/%d/%d.txt", i/1000, i/20, i)] = strings.Repeat(fmt.Sprintln(i), 300)
	}
	for name, sources := range map[string]string{"dir.yaml": "", "auto.yaml": ", sources: [auto]"} {
		tree[name] = `{version: 1, classes: {all: {behaviours: {B: {test: A}}}}, transports: {t: {runner: go, packages: [./suite], name: "Test{{test}}"` + sources + "}}}"
	}
	sh := b.in(b.TempDir())
	testenv.WriteFiles(b, sh.dir, tree)
	sh.do("git", "init", "-q")
	sh.do("git", "add", "-A")
	contenders := []contender{
		{"git status", sh.job("git", "status", "--short")},
		{"exec --resume, with every file a source", sh.job(b.confrun, "exec", "--resume", "--config", "dir.yaml")},
		{"exec --resume, with sources: [auto]", sh.job(b.confrun, "exec", "--resume", "--config", "auto.yaml")},
	}
	for _, c := range contenders {
		c.run()
	}
	compare(b.B, "50,000 files, with nothing changed", contenders...)
}

// BenchmarkReplay walks through the last 50 commits of the repository that REPLAY_REPOSITORY names. Each Go package
// with tests that REPLAY_DRIVERS matches is a transport with one unit. No test is run, so it needs no broker.
func BenchmarkReplay(benchmark *testing.B) {
	repository, drivers := os.Getenv("REPLAY_REPOSITORY"), os.Getenv("REPLAY_DRIVERS")
	if repository == "" || drivers == "" {
		benchmark.Skip("set REPLAY_REPOSITORY to a clone and REPLAY_DRIVERS to a glob of its drivers' folders")
	}
	if benchmark.N > 1 { // the first call has counted, and counts do not vary
		return
	}
	b := setUp(benchmark)
	sh := b.in(b.TempDir())
	sh.do("git", "clone", "-q", repository, ".")
	var all, resumed, uncached int
	for i, commit := range strings.Fields(sh.do("git", "rev-list", "--first-parent", "--reverse", "--max-count=51", "HEAD")) {
		sh.do("git", "checkout", "-qf", commit)
		dirs, _ := filepath.Glob(filepath.Join(sh.dir, drivers))
		config, units, again := "version: 1\ntransports:\n", 0, 0
		for _, dir := range dirs {
			if tests, _ := filepath.Glob(filepath.Join(dir, "*_test.go")); tests != nil {
				units++
				name, _ := filepath.Rel(sh.dir, dir)
				config += fmt.Sprintf("  %s: {runner: go, dir: %q, packages: [.], args: [-exec, %q], rest: true, sources: [auto]}\n", filepath.Base(dir), name, b.runsNoTest())
				if said, _ := b.in(dir).command("go", "test", "-vet=off", "-ldflags=-s -w", "-run=^$", ".").Output(); !strings.Contains(string(said), "(cached)") {
					again++
				}
			}
		}
		testenv.WriteFiles(b, sh.dir, map[string]string{plan.FileName: config})
		var left struct{ Units []any }
		b.must(json.Unmarshal([]byte(sh.do(b.confrun, "plan", "--resume", "--format", "json")), &left))
		_ = sh.command(b.confrun, "exec", "--resume", "--retries", "0").Run() // a commit that does not build has no result, and runs again
		if i > 0 {
			all, resumed, uncached = all+units, resumed+len(left.Units), uncached+again
		}
	}
	fmt.Printf("\n| 50 commits, %d units in all | run again | share |\n|---|---|---|\n", all)
	fmt.Printf("| confrun exec --resume | %d | %.0f%% |\n| go test, by its cache | %d | %.0f%% |\n", resumed, 100*float64(resumed)/float64(all), uncached, 100*float64(uncached)/float64(all))
}

// runsNoTest gives a wrapper that reports one pass in place of the test binary, since a unit with no test has no result.
func (b *bench) runsNoTest() string {
	testenv.WriteFiles(b, b.work, map[string]string{"no-test": "#!/bin/sh\nprintf '\\026%s\\n' '=== RUN   TestNone' '--- PASS: TestNone (0.00s)' PASS\n"})
	return filepath.Join(b.work, "no-test")
}
