package runners_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func runIn(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", argv[0], err, output)
	}
	return string(output)
}

func TestMavenWrapperGivesEachClassToSurefireOrFailsafe(t *testing.T) {
	t.Parallel()
	needTools(t, "mvn")
	pom, err := os.ReadFile("internal/jvm/testdata/maven/pom.xml")
	if err != nil {
		t.Fatal(err)
	}
	suite := contractProject(t, plan.Transport{Runner: "maven", Packages: []string{"suite"}, Args: []string{"-Pfailsafe", "package"}}, "jvm/testdata/maven", map[string]string{
		"pom.xml":                                strings.ReplaceAll(string(pom), "<include>**/Cases*.java</include>", ""), // Failsafe's own includes
		"suite/src/test/java/suite/CasesIT.java": jvmJupiterCases,
		"suite/src/test/java/suite/UnitTest.java": `package suite;
			import org.junit.jupiter.api.*;
			class UnitTest {
				@Test void plain() { Assertions.assertNull(System.getProperty("broker")); }
				@Test void packaged() { Assertions.assertTrue(new java.io.File("target/suite-0.jar").exists()); }
				@Test void fails() { Assertions.fail(); }
			}`,
		"suite/src/test/java/suite/HaltsIT.java": "package suite; class HaltsIT { @org.junit.jupiter.api.Test void halts() { Runtime.getRuntime().halt(0); } }",
	})
	runIn(t, suite.Root, "mvn", "--batch-mode", "--non-recursive", "org.apache.maven.plugins:maven-wrapper-plugin:3.3.4:wrapper", "-Dmaven=3.9.11")
	if version := runIn(t, suite.Root, "./mvnw", "--version"); !strings.Contains(version, "3.9.11") {
		t.Fatal(version)
	}
	suite.mustBuild(t).run(t, named("suite.UnitTest", "suite.CasesIT.named", "suite.CasesIT$Inner.nested", "suite.Cases.passes")).want(t, "exit non-zero", "suite.",
		"Cases.passes passed", "CasesIT$Inner.nested passed", "CasesIT.named passed", "UnitTest.fails failed", "UnitTest.packaged passed", "UnitTest.plain passed")

	taken := []string{"suite.HaltsIT", "suite.UnitTest.fails", "suite.CasesIT.un*", "suite.CasesIT$Inner.unselected", "suite.CasesIT.o*", "suite.CasesIT.rows*"}
	suite.run(t, contractAttempt{taken: taken}).
		want(t, "exit 0", "suite.", "CasesIT$Inner.nested passed", "CasesIT.named passed", "UnitTest.packaged passed", "UnitTest.plain passed")

	if result := suite.run(t, named("suite.HaltsIT", "suite.UnitTest.fails")); !strings.Contains(result.Crashed, "HaltsIT") {
		t.Errorf("a failure under Surefire hid a crash under Failsafe: %+v", result.Report)
	}
}

func TestGradleWrapper(t *testing.T) {
	t.Parallel()
	needTools(t, "gradle")
	suite := contractProject(t, plan.Transport{Runner: "gradle"}, "jvm/testdata/gradle", map[string]string{
		"wrapper.gradle": "rootProject { tasks.withType(Wrapper).configureEach { distributionBase = archiveBase = Wrapper.PathBase.PROJECT }; println 'home: ' + gradle.gradleHomeDir }",
	})
	// The wrapper's distribution is the installed Gradle, so that nothing is downloaded.
	distribution := filepath.Join(t.TempDir(), "gradle-bin.zip")
	output := runIn(t, suite.Root, "gradle", "--no-daemon", "-I", "wrapper.gradle", "wrapper", "--no-validate-url", "--gradle-distribution-url", "file:"+distribution)
	home := os.DirFS(regexp.MustCompile(`home: (.*)`).FindStringSubmatch(output)[1])
	file, err := os.Create(distribution)
	if err != nil {
		t.Fatal(err)
	}
	archive := zip.NewWriter(file)
	err = fs.WalkDir(home, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			_, unwritten := archive.Create(path.Join("gradle", name) + "/")
			return errors.Join(err, unwritten)
		}
		data, unread := fs.ReadFile(home, name)
		stored, err := archive.CreateHeader(&zip.FileHeader{Name: "gradle/" + name})
		if err == nil {
			_, err = stored.Write(data)
		}
		return errors.Join(err, unread)
	})
	if err := errors.Join(err, archive.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}

	suite.mustBuild(t).run(t, named("suite.Cases.passes", "suite.Cases.fails")).want(t, "exit non-zero", "suite.Cases.", "fails failed", "passes passed")
	if _, err := os.Stat(filepath.Join(suite.Root, "wrapper", "dists")); err != nil {
		t.Errorf("the wrapper did not run: %v", err)
	}
}

func TestEachClassRunsWithTheSettingsOfItsFailsafeExecution(t *testing.T) {
	t.Parallel()
	needTools(t, "mvn")
	pom, err := os.ReadFile("internal/jvm/testdata/maven/suite/pom.xml")
	if err != nil {
		t.Fatal(err)
	}
	files, executions := map[string]string{}, ""
	for name, more := range map[string]string{"Kafka": "", "Redis": "", "Slow": "<skipITs>true</skipITs>", "Unit": ""} {
		class, broker := name+"IT", name
		if name == "Unit" {
			class, broker = "UnitTest", "none"
		} else {
			executions += fmt.Sprintf("<execution><id>%[1]s</id><goals><goal>integration-test</goal></goals><configuration><includes><include>%[1]sIT</include></includes>"+
				"<systemPropertyVariables><broker>%[1]s</broker></systemPropertyVariables>%s</configuration></execution>", name, more)
		}
		files["suite/src/test/java/own/"+class+".java"] = fmt.Sprintf(`package own; import org.junit.jupiter.api.*;
			class %s { @Test void sees() { Assertions.assertEquals(%q, System.getProperty("broker", "none")); } }`, class, broker)
	}
	executions += "<execution><id>again</id><goals><goal>integration-test</goal></goals><configuration><includes><include>KafkaIT</include></includes>" +
		"<systemPropertyVariables><broker>Kafka</broker></systemPropertyVariables></configuration></execution>"
	files["suite/pom.xml"] = strings.Replace(string(pom), "</project>", "<build><plugins><plugin><artifactId>maven-failsafe-plugin</artifactId><version>3.5.4</version><executions>"+
		executions+"</executions></plugin></plugins></build></project>", 1)
	suite := contractProject(t, plan.Transport{Runner: "maven", Packages: []string{"suite"}}, "jvm/testdata/maven", files).mustBuild(t)
	suite.run(t, named("own")).want(t, "exit 0", "own.", "KafkaIT.sees passed", "RedisIT.sees passed", "SlowIT.sees passed", "UnitTest.sees passed")
	rest := contractAttempt{names: []string{"own"}, taken: []string{"own.KafkaIT"}}
	suite.run(t, rest).want(t, "exit 0", "own.", "RedisIT.sees passed", "UnitTest.sees passed")

	suite.Transport.Args = []string{"-Dconfrun.execution=Slow,default-test"}
	suite.mustBuild(t).run(t, rest).want(t, "exit 0", "own.", "SlowIT.sees passed", "UnitTest.sees passed")
	suite.Transport.Args = []string{"-Dconfrun.execution=typo"}
	if err := suite.build(t); err == nil || !strings.Contains(err.Error(), "execution typo") {
		t.Errorf("got %v", err)
	}
}
