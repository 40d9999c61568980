package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/dev/testenv"
)

var (
	guideBlock = regexp.MustCompile("(?s)```(console|yaml)\n(.*?)```")
	// How long things took, and the settings that init derives from that, differ between machines.
	measuredTime  = regexp.MustCompile(`\b(\d+(\.\d+)?(ms|s|m))+\b`)
	measuredLines = regexp.MustCompile(`(?m)^ +(timeout|parallel|fresh|isolate|batch): .*\n`)

	guidePages sync.Mutex // -update rewrites a page from several tests
)

const guideImage = "confrun-local/redis"

// walkthrough is a section of a guide, and the project in which its commands are typed.
type walkthrough struct {
	page, heading string
	project       string // a folder of this repository
	adopts        bool   // the reader starts from a copy of that folder, without its config
	files         map[string]string
	tools         []string
	usesRedis     bool
}

var walkthroughs = []walkthrough{
	{page: "go", heading: "From a suite to CI", project: "examples/ginkgo", adopts: true, usesRedis: true},
	{page: "python", heading: "From a suite to CI", project: "examples/pytest", adopts: true, tools: []string{"pytest"}, usesRedis: true},
	{page: "javascript", heading: "From a suite to CI", project: "examples/javascript", adopts: true, usesRedis: true},
	{page: "javascript", heading: "Vitest, Mocha and node:test", project: "examples/javascript", usesRedis: true},
	{page: "jvm", heading: "From a suite to CI", project: "examples/maven", adopts: true, tools: []string{"mvn"}},
	{page: "jvm", heading: "With a broker", project: "examples/failsafe", tools: []string{"mvn"}, usesRedis: true},
	{page: "jvm", heading: "Gradle", project: "examples/gradle", tools: []string{"gradle"}},
	{page: "rust", heading: "From a suite to CI", project: "examples/nextest", adopts: true, tools: []string{"cargo", "cargo-nextest"}},
	{
		// The frameworks of .NET come only from NuGet, so VSTest gets its tests from an adapter of our own.
		page: "dotnet", heading: "From a suite to CI", project: "runners/internal/dotnet/testdata/adapter", adopts: true, tools: []string{"dotnet"},
		files: map[string]string{
			".gitignore": "bin/\nobj/\n",
			"tests.txt":  "Acme.Tests.Redis.Requeue\nAcme.Tests.Redis.Nack\nAcme.Tests.Redis.RequeueWithDelay\nAcme.Tests.Codec.RoundTrip\n",
		},
		usesRedis: true,
	},
}

// TestGuides types each guide's commands, and compares the output and the config that it shows. A command with nothing
// beneath it only has to succeed. -update writes them into the page.
func TestGuides(t *testing.T) {
	t.Parallel()
	for _, w := range walkthroughs {
		t.Run(w.page+"/"+w.heading, func(t *testing.T) {
			t.Parallel()
			c, folder := w.setUp(t)
			shown := w.section(t)
			got := guideBlock.ReplaceAllStringFunc(shown, func(block string) string {
				parts := guideBlock.FindStringSubmatch(block)
				if parts[1] == "yaml" {
					return "```yaml\n" + followConfig(c, filepath.Join(folder, "confrun.yaml"), parts[2]) + "```"
				}
				return "```console\n" + followCommands(c, folder, parts[2]) + "```"
			})
			if edited := c.git("ls-files", "--modified"); edited != "" {
				t.Errorf("the guide's commands changed the project's own files:\n%s", edited)
			}
			if *testenv.Update {
				w.replace(t, shown, got)
			} else if diff := cmp.Diff(withoutTimes(shown), withoutTimes(got)); diff != "" {
				t.Errorf("%s is out of date; run this test with -update (-shown +got):\n%s", w.path(), diff)
			}
		})
	}
}

// setUp gives a repository with the project, and the folder in which to type.
func (w walkthrough) setUp(t *testing.T) (c *checkout, folder string) {
	testenv.NeedTool(t, w.tools...)
	if w.usesRedis {
		testenv.NeedDocker(t, guideImage)
	}
	c, folder = newCheckout(t, nil), w.project
	c.copyIn(w.project, "compose/stacks/redis.yaml")
	if w.adopts {
		source := filepath.Join(c.dir, w.project)
		c, folder = newCheckout(t, w.files), "."
		if err := os.CopyFS(c.dir, os.DirFS(source)); err != nil {
			t.Fatal(err)
		}
		c.shell("rm -f confrun.yaml")
	}
	c.git("add", ".")
	if w.page == "javascript" {
		testenv.LinkNodeModules(t, filepath.Join(c.dir, folder))
	}
	c.env = []string{
		"REDIS_IMAGE=" + guideImage, "FIXTURE_TESTS=" + filepath.Join(c.dir, "tests.txt"),
		"JAVA_TOOL_OPTIONS=" + os.Getenv("JAVA_TOOL_OPTIONS") + " -XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
	}
	return c, folder
}

// followConfig gives the config that the project has by now. Where there is none, the reader writes the one that is shown.
func followConfig(c *checkout, file, shown string) string {
	if c.read(file) == "" {
		c.write(map[string]string{file: shown})
	}
	return c.read(file)
}

// followCommands gives a console block with the real output beneath each command that shows any.
func followCommands(c *checkout, folder, block string) string {
	var got strings.Builder
	for _, step := range consoleSteps(block) {
		ran := c.typeIn(c.t.Context(), folder, step.command).want(step.code)
		got.WriteString("$ " + step.command + "\n")
		if step.shown != "" {
			got.WriteString(ran.stdout)
		}
	}
	return got.String()
}

func withoutTimes(text string) string {
	return measuredTime.ReplaceAllString(measuredLines.ReplaceAllString(text, ""), "TIME")
}

func (w walkthrough) path() string { return filepath.Join("docs", "runners", w.page+".md") }

func (w walkthrough) section(t *testing.T) string {
	guidePages.Lock()
	defer guidePages.Unlock()
	page, err := os.ReadFile(filepath.Join(testenv.Root(), w.path()))
	_, section, _ := strings.Cut(string(page), "\n## "+w.heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	if err != nil || !strings.Contains(section, "$ confrun exec") {
		t.Fatalf("%s has no section %q that runs the suite: %v", w.path(), w.heading, err)
	}
	return section
}

func (w walkthrough) replace(t *testing.T, shown, got string) {
	guidePages.Lock()
	defer guidePages.Unlock()
	file := filepath.Join(testenv.Root(), w.path())
	page, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, []byte(strings.Replace(string(page), shown, got, 1)), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
