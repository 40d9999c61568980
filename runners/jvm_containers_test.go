package runners_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

func TestNothingThatTestcontainersStartedOutlivesATimeout(t *testing.T) {
	needTools(t, "mvn")
	testenv.NeedDocker(t, "confrun-local/redis")
	t.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true")
	// Its checks would pull an image, and so would its search for the host where the tests run in a container.
	t.Setenv("TESTCONTAINERS_CHECKS_DISABLE", "true")
	t.Setenv("TESTCONTAINERS_HOST_OVERRIDE", "127.0.0.1")
	pom, err := os.ReadFile("internal/jvm/testdata/maven/suite/pom.xml")
	if err != nil {
		t.Fatal(err)
	}
	suite := contractProject(t, plan.Transport{Runner: "maven", Packages: []string{"suite"}, Args: []string{"-Pfailsafe"}}, "jvm/testdata/maven", map[string]string{
		"suite/pom.xml": strings.Replace(string(pom), "</dependencies>",
			"<dependency><groupId>org.testcontainers</groupId><artifactId>testcontainers</artifactId><version>1.21.3</version></dependency></dependencies>", 1),
		"suite/src/test/java/suite/Cases.java": `package suite;
			import java.nio.file.*;
			import org.testcontainers.containers.*;
			class Cases {
				@org.junit.jupiter.api.Test void hangs() throws Exception {
					Network network = Network.newNetwork();
					GenericContainer<?> redis = new GenericContainer<>("confrun-local/redis").withNetwork(network).withExposedPorts(6379);
					redis.start();
					Files.writeString(Path.of("started"), redis.getContainerId() + " " + network.getId());
					Thread.sleep(600_000);
				}
			}`,
	}).mustBuild(t)
	for budget := 15 * time.Second; ; budget *= 2 {
		result := suite.run(t, contractAttempt{names: []string{"suite.Cases"}, budget: budget})
		if result.ending() != "timed-out" || budget > time.Minute {
			t.Fatalf("got %+v", result.Report)
		}
		started, err := os.ReadFile(suite.Root + "/suite/started")
		if err != nil {
			continue // the budget ended first
		}
		container, network, _ := strings.Cut(string(started), " ")
		for _, remove := range [][]string{{"container", "rm", "--volumes", "--force", container}, {"network", "rm", network}} {
			if exec.CommandContext(t.Context(), "docker", remove[0], "inspect", remove[len(remove)-1]).Run() == nil {
				t.Errorf("the %s was left; removing it gave %v", remove[0], exec.CommandContext(t.Context(), "docker", remove...).Run())
			}
		}
		return
	}
}
