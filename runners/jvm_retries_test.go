package runners_test

import (
	"strings"
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestGradleKeepsTheRetryPluginForARestUnit(t *testing.T) {
	t.Parallel()
	needTools(t, "gradle")
	project := contractProject(t, plan.Transport{Runner: "gradle"}, "", map[string]string{
		"settings.gradle": "",
		"build.gradle": `buildscript { repositories { mavenCentral() }; dependencies { classpath 'org.gradle:test-retry-gradle-plugin:1.6.2' } }
			apply plugin: 'java'
			apply plugin: 'org.gradle.test-retry'
			repositories { mavenCentral() }
			dependencies {
				testImplementation 'org.junit.jupiter:junit-jupiter:5.14.2'
				testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
			}
			test { useJUnitPlatform(); retry { maxRetries = 1 } }`,
		"src/test/java/own/Tries.java": `package own; import java.io.File; import org.junit.jupiter.api.*;
			public class Tries {
				static boolean isFirst(String name) throws Exception { return new File(System.getenv("CONTRACT_MARK") + name).createNewFile(); }
				@Test void flakes() throws Exception { Assertions.assertFalse(isFirst("a"), "the first try fails"); }
				@Test void cleansUp() {}
				@Test @Timeout(1) void overrunsOnce() throws Exception { if (isFirst("b")) Thread.sleep(600_000); else isFirst(""); }
				@AfterEach void close(TestInfo test) throws Exception { Assertions.assertFalse(test.getDisplayName().startsWith("cleansUp") && isFirst("c")); }
			}`,
	})
	project.Coverage = true
	project.mustBuild(t)
	result := project.run(t, named("own.Tries.flakes"))
	if result.want(t, "exit non-zero", "own.Tries.", "flakes failed"); result.Coverage != nil || !strings.Contains(result.NoCoverage, "without JaCoCo's agent") {
		t.Errorf("a project without JaCoCo: got %+v", result.Report)
	}
	result = project.run(t, contractAttempt{taken: []string{"own.Tries.overrunsOnce"}})
	result.want(t, "exit 0", "own.Tries.", "cleansUp retried", "flakes retried")
	if result.wantMarked(t); !strings.Contains(result.test(t, "own.Tries.flakes").Message, "the first try fails") {
		t.Errorf("the first try's error is lost: %+v", result.Report)
	}
	if result = project.run(t, contractAttempt{taken: []string{"own.Tries.flakes"}}); result.ending() != "timed-out" || !result.marked {
		t.Errorf("want a timeout, and a second try that passes (%v): %+v", result.marked, result.Report)
	}
}
