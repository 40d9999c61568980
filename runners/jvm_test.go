package runners_test

import (
	"os"
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestJVMWrapperIsPreferred(t *testing.T) {
	for runner, wrapper := range map[string]string{"gradle": "gradlew", "maven": "mvnw"} {
		suite := contractProject(t, plan.Transport{Runner: runner, Dir: "module"}, "", map[string]string{
			wrapper: "#!/bin/sh\necho no distribution; exit 1\n", "module/empty": "",
		})
		if err := suite.build(t); err == nil || !strings.Contains(err.Error(), wrapper+" exited 1: no distribution") {
			t.Errorf("%s: got %v", runner, err)
		}
	}
}

const jvmJupiterCases = `package suite;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;
class CasesIT {
  @Test @DisplayName("a name for people") void named() { Assertions.assertEquals("set", System.getProperty("broker")); }
  @Test @Disabled void off() {}
  @ParameterizedTest @ValueSource(ints = 1) void rows(int n) {}
  @Disabled @ParameterizedTest @ValueSource(ints = 1) void rowsOff(int n) {}
  @ParameterizedTest @ValueSource(ints = 1) void unselectedRows(int n) {}
  @Test @Timeout(1) void overruns() throws Exception { Thread.sleep(600_000); }
  @Test void unselected() { Assertions.fail(); }
  @Nested class Inner {
    @Test void nested() {}
    @Test void unselected() { Assertions.fail(); }
  }
}
`

// jvmJupiterCheck runs jvmJupiterCases, whose names must be the same under both tools.
func jvmJupiterCheck(t *testing.T, suite *contractSuite) {
	t.Helper()
	var attempt contractAttempt
	for _, name := range []string{".named", ".off", ".rows", ".rowsOff", ".overruns", "$Inner.nested"} {
		attempt.names = append(attempt.names, "suite.CasesIT"+name)
	}
	suite.mustBuild(t).run(t, attempt).
		want(t, "timed-out", "suite.CasesIT", "$Inner.nested passed", ".named passed", ".off skipped", ".overruns open", ".rows(int)[1] passed", ".rowsOff(int) skipped")

	// A row that another unit takes must not cost the other rows of its method.
	taken := []string{"suite.Cases", "suite.CasesIT.unselected", "suite.CasesIT$Inner.unselected", "suite.CasesIT.o*", "suite.CasesIT.rows*", "suite.CasesIT.unselectedRows(int)[2]"}
	suite.run(t, contractAttempt{taken: taken}).
		want(t, "exit 0", "suite.CasesIT", "$Inner.nested passed", ".named passed", ".unselectedRows(int)[1] passed")
}

func TestJVMProjectWithSeveralSetsOfTests(t *testing.T) {
	t.Parallel()
	t.Run("gradle", func(t *testing.T) {
		t.Parallel()
		needTools(t, "gradle")
		jvmJupiterCheck(t, contractProject(t, plan.Transport{Runner: "gradle", Packages: []string{":broker:brokerTest"}}, "", map[string]string{
			"settings.gradle":                         "include 'broker'",
			"broker/src/test/java/suite/CasesIT.java": jvmJupiterCases,
			"broker/build.gradle": `plugins { id 'java' }
				repositories { mavenCentral() }
				dependencies {
					testImplementation 'org.junit.jupiter:junit-jupiter:5.14.2'
					testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
				}
				test { useJUnitPlatform() }
				tasks.register('publish') { doLast { throw new GradleException('a finalizer ran') } }
				tasks.register('brokerTest', Test) {
					useJUnitPlatform()
					testClassesDirs = sourceSets.test.output.classesDirs
					classpath = sourceSets.test.runtimeClasspath
					systemProperty 'broker', 'set'
					timeout = Duration.ofMillis(1)
					dependsOn test
					finalizedBy publish
				}`,
		}))
	})
	t.Run("maven", func(t *testing.T) {
		t.Parallel()
		needTools(t, "mvn")
		pom, err := os.ReadFile("internal/jvm/testdata/maven/pom.xml")
		if err != nil {
			t.Fatal(err)
		}
		const surefire = "<version>3.5.4</version>"
		suite := contractProject(t, plan.Transport{Runner: "maven", Packages: []string{":suite"}}, "jvm/testdata/maven", map[string]string{
			"suite/src/test/java/suite/CasesIT.java": jvmJupiterCases,
			"pom.xml": strings.Replace(string(pom), surefire, surefire+`<executions><execution>
				<id>brokers</id><phase>integration-test</phase><goals><goal>test</goal></goals>
				<configuration><systemPropertyVariables><broker>set</broker></systemPropertyVariables></configuration>
			</execution></executions>`, 1),
		})
		if err := suite.build(t); err == nil || !strings.Contains(err.Error(), "[default-test, brokers]; choose one with -Dconfrun.execution=ID") {
			t.Fatalf("got %v", err)
		}
		suite.Transport.Args = []string{"-Dconfrun.execution=brokers"}
		jvmJupiterCheck(t, suite)
	})
}
