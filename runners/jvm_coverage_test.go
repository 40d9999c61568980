package runners_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// Each tool runs one side of a branch, so only the two together cover it.
func TestJaCoCoReadsWhatGradleAndMavenMeasured(t *testing.T) {
	t.Parallel()
	needTools(t, "gradle", "mvn")
	files := map[string]string{
		"testng/src/main/java/library/Queue.java": "package library; public class Queue { public static int settle(boolean ok) { return ok ? 1 : 0; } }",
		"testng/src/test/java/own/Settles.java": `package own; import org.testng.annotations.Test;
			public class Settles { @Test public void ack() { library.Queue.settle(true); } @Test public void nack() { library.Queue.settle(false); } }`,
	}
	folder := t.TempDir()
	var parts []string
	var suite *contractSuite
	for _, c := range []struct{ runner, module, test string }{{"gradle", ":testng:test", "ack"}, {"maven", "testng", "nack"}} {
		suite = contractProject(t, plan.Transport{Runner: c.runner, Packages: []string{c.module}}, "jvm/testdata/limits", files)
		suite.Coverage = true
		result := suite.mustBuild(t).run(t, named("own.Settles."+c.test))
		result.want(t, "exit 0", "own.Settles.", c.test+" passed")
		testenv.WriteFiles(t, folder, map[string]string{c.runner: string(result.Coverage)})
		parts = append(parts, filepath.Join(folder, c.runner))
	}
	merged, err := runners.CoverageOf(suite.Transport).Merge(t.Context(), suite.Root, parts)
	if err != nil {
		t.Fatal(err)
	}
	testenv.WriteFiles(t, folder, map[string]string{"jacoco.exec": string(merged)})
	report := exec.CommandContext(t.Context(), "mvn", "--batch-mode", "--quiet", "jacoco:report", "-Djacoco.dataFile="+filepath.Join(folder, "jacoco.exec"))
	report.Dir = filepath.Join(suite.Root, "testng")
	output, err := report.CombinedOutput()
	table, _ := os.ReadFile(filepath.Join(report.Dir, "target/site/jacoco/jacoco.csv"))
	// The columns are instructions and then branches, missed and covered. Nothing calls the constructor.
	if err != nil || !strings.Contains(string(table), ",library,Queue,3,6,0,2,") {
		t.Errorf("got %v\n%s\n%s", err, output, table)
	}
}
