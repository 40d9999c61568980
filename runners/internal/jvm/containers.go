package jvm

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/confrun/confrun/runners/internal/driverkit"
)

var sessionID = regexp.MustCompile(`(?m)^[0-9a-f-]{36}$`)

// removeContainers removes what Testcontainers started in the attempt, by the sessions that the agent noted.
// Its own reaper may be turned off, and would leave a broker running beside the next attempt for ten seconds.
func removeContainers(ctx context.Context, a driverkit.Attempt) {
	noted, _ := os.ReadFile(agentNotes(a) + ".containers")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	docker := func(words string, more ...string) []string {
		output, err := driverkit.Ask(ctx, driverkit.Dir(a.Suite), a.Env, append(strings.Fields("docker "+words), more...)...)
		if err != nil {
			fmt.Fprintf(a.Log, "confrun: something of Testcontainers' may be left, since `docker %s` failed: %v\n", words, err)
		}
		return strings.Fields(string(output))
	}
	for _, session := range sessionID.FindAllString(string(noted), -1) {
		for _, kind := range [][2]string{
			{"container ls --all", "container rm --force --volumes"}, {"network ls", "network rm"}, {"volume ls", "volume rm"}, {"image ls", "image rm --force"},
		} {
			if left := docker(kind[0], "--quiet", "--filter=label=org.testcontainers.sessionId="+session); len(left) > 0 {
				docker(kind[1], left...)
			}
		}
	}
}
