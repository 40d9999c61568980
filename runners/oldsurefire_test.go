package runners_test

import (
	"testing"

	"github.com/confrun/confrun/plan"
)

func TestMavenSelectsAMethodUnderAnOldSurefire(t *testing.T) {
	t.Parallel()
	needTools(t, "mvn")
	suite := contractProject(t, plan.Transport{Runner: "maven"}, "", map[string]string{
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>suite</groupId><artifactId>old</artifactId><version>1</version>
			<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
			<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.12</version></dependency></dependencies>
			<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>2.12.4</version></plugin></plugins></build>
		</project>`,
		"src/test/java/suite/OldTest.java": `package suite;
			public class OldTest {
				@org.junit.Test public void chosen() {}
				@org.junit.Test public void other() {}
			}`,
	}).mustBuild(t)
	suite.run(t, contractAttempt{names: []string{"suite.OldTest.chosen"}}).want(t, "exit 0", "suite.OldTest", ".chosen passed")
	suite.run(t, contractAttempt{taken: []string{"suite.OldTest.chosen"}}).want(t, "exit 0", "suite.OldTest", ".other passed")
}
