package runners_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

func cargoProject(t *testing.T, transport plan.Transport, files map[string]string) *contractSuite {
	t.Helper()
	t.Parallel()
	needTools(t, "cargo", "cargo-nextest")
	transport.Runner = "nextest"
	return contractProject(t, transport, "", files)
}

func manifest(name string) string {
	return "[package]\nname = '" + name + "'\nversion = '0.1.0'\nedition = '2021'\n"
}

func (s *contractSuite) command(t *testing.T, argv ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	command.Dir = s.Root
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, output)
	}
}

// replaceWithOlder writes a file as mv, tar and rsync may leave it.
func (s *contractSuite) replaceWithOlder(t *testing.T, name, content string) {
	t.Helper()
	testenv.WriteFiles(t, s.Root, map[string]string{name: content})
	if err := os.Chtimes(filepath.Join(s.Root, name), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
}

func TestNextestRestRunsTheDocTests(t *testing.T) {
	doc := func(attributes, code, item string) string {
		return "/// ```" + attributes + "\n/// " + code + "\n/// ```\npub fn " + item + "() {}\n"
	}
	project := cargoProject(t, plan.Transport{Args: []string{"--workspace"}}, map[string]string{
		"Cargo.toml": manifest("bus") + "[workspace]\nmembers = ['quiet']", "quiet/Cargo.toml": manifest("quiet") + "[lib]\ndoctest = false",
		"quiet/src/lib.rs": doc("", "panic!()", "left_out"),
		"src/lib.rs": doc("", `println!("harness: printed"); panic!("lost")`, "fails") + doc("no_run", "panic!()", "compiles") +
			doc("ignore", "(((", "ignored") + "#[test] fn requeue() {}",
	}).mustBuild(t)
	result := project.run(t, contractAttempt{taken: []string{"bus.requeue"}})
	const docs = "bus::doc.src/lib.rs - "
	result.want(t, "exit non-zero", docs, "compiles (line 5) passed", "fails (line 1) failed", "ignored (line 9) skipped")
	result.wantMatches(t, docs+"fails (line 1): harness: printed")
	if test := result.test(t, docs+"fails (line 1)"); test.File != "src/lib.rs" || test.Line != 1 || !strings.Contains(test.Message, "lost") {
		t.Errorf("got %+v", test)
	}
	if output := byHand(t, project.Root, result.test(t, docs+"fails (line 1)").ByHand); !strings.Contains(output, "0 passed; 1 failed; 0 ignored") {
		t.Error(output)
	}
	project.run(t, named("bus.requeue")).want(t, "exit 0", "bus.", "requeue passed")
	project.run(t, contractAttempt{names: []string{"bus"}, taken: []string{"quiet"}}).want(t, "exit 0", "bus.", "requeue passed")
}

func TestNextestNamesThePackagesThatNoUnitTakes(t *testing.T) {
	const marks = `#[test] fn a() { std::fs::write(std::env::var("MARK").unwrap(), "").unwrap() }`
	files := map[string]string{"Cargo.toml": "[workspace]\nresolver = '2'\nmembers = ['crates/*']"}
	for name, source := range map[string]string{
		"own": "#[test] fn a() {}", "new": marks, "broken": "(((", "helpers": "", "by-glob": marks, "by-dir": marks, "docs": "//! ```\n//! panic!()\n//! ```",
	} {
		files["crates/"+name+"/Cargo.toml"], files["crates/"+name+"/src/lib.rs"] = manifest(name), source
	}
	cargoProject(t, plan.Transport{Packages: []string{"own"}}, files).mustBuild(t).
		wantUntaken(t, append(claiming("own", "by-g*", "gone"), plan.Claim{Dir: "crates/by-dir"}), "broken", "docs", "new")
}

func TestCargoRebuildsWhatAnOlderFileReplaced(t *testing.T) {
	const script = `fn main() {
		println!("cargo:rerun-if-changed=word");
		std::fs::copy("word", std::env::var("OUT_DIR").unwrap() + "/word").unwrap();
	}`
	project := cargoProject(t, plan.Transport{}, map[string]string{
		"Cargo.toml": manifest("my-bus"), "build.rs": script, "word": "old", "src/main.rs": `fn main() { print!("old") }`,
		"src/lib.rs": `pub const OWN: &str = "old"; pub const GENERATED: &str = include_str!(concat!(env!("OUT_DIR"), "/word"));`,
		"tests/it.rs": `#[test] fn library() { assert_eq!(my_bus::OWN, "new") }
			#[test] fn script() { assert_eq!(my_bus::GENERATED, "new") }
			#[test] fn program() { assert_eq!(std::process::Command::new(env!("CARGO_BIN_EXE_my-bus")).output().unwrap().stdout, b"new") }`,
	})
	want := func(leaves ...string) {
		t.Helper()
		if got := project.mustBuild(t).run(t, named("my-bus::it.*")).leaves("my-bus::it."); !slices.Equal(got, leaves) {
			t.Fatalf("got %q, want %q", got, leaves)
		}
	}
	project.command(t, "cargo", "test", "--no-run")
	project.replaceWithOlder(t, "src/lib.rs", `pub const OWN: &str = "new"; pub const GENERATED: &str = include_str!(concat!(env!("OUT_DIR"), "/word"));`)
	want("library passed", "program failed", "script failed")
	project.replaceWithOlder(t, "src/main.rs", `fn main() { print!("new") }`)
	want("library passed", "program passed", "script failed")
	project.replaceWithOlder(t, "word", "new")
	want("library passed", "program passed", "script passed")

	log := openLog(t)
	if _, err := runners.Build(t.Context(), project.Suite, log); err != nil {
		t.Fatal(err)
	}
	if said, _ := os.ReadFile(log.Name()); strings.Contains(string(said), "Compiling") {
		t.Errorf("it compiled with nothing changed:\n%s", said)
	}
}

func TestCargoTargetFolderThatCheckoutsShare(t *testing.T) {
	shared := t.TempDir()
	project := cargoProject(t, plan.Transport{Args: []string{"--target-dir", shared}}, map[string]string{
		"Cargo.toml": manifest("bus"), "src/lib.rs": "#[test] fn a() {}",
	}).mustBuild(t)
	if written, _ := os.ReadDir(shared); len(written) > 0 {
		t.Errorf("a copy was built in the shared folder: %v", written)
	}
	project.command(t, "git", "init", "-q")
	if result := project.mustBuild(t).run(t, named("bus.a")); result.OtherCode != "" {
		t.Errorf("got %+v", result.Report)
	}
	testenv.WriteFiles(t, project.Root, map[string]string{"src/lib.rs": "#[test] fn a() { println!() }"})
	project.command(t, "cargo", "test", "--no-run", "--target-dir", shared)
	if result := project.run(t, named("bus.a")); !strings.Contains(result.OtherCode, "another build replaced") {
		t.Errorf("got %+v", result.Report)
	}
}
