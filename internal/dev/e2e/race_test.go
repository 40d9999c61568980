package e2e

import (
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// racySuite's tests wait for each other when they run together, so both are running when the detector fires.
const racySuite = `package bus

import (
	"flag"
	"strings"
	"testing"
	"time"
)

var started, raced = make(chan bool, 1), make(chan bool, 1)

func together() bool { return strings.Contains(flag.Lookup("test.run").Value.String(), "|") }

func TestRequeue(t *testing.T) {
	t.Parallel()
	if started <- true; together() {
		<-raced
	}
}

func TestNack(t *testing.T) {
	t.Parallel()
	if together() {
		<-started
	}
	deliveries := 0
	go func() { deliveries++ }()
	time.Sleep(300 * time.Millisecond)
	deliveries++
	raced <- true
}
`

func TestDataRaceCountsOnlyAgainstItsOwnBehaviour(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "cc")
	c := newCheckout(t, map[string]string{
		"go.mod": "module bus\n\ngo 1.22\n", "bus_test.go": racySuite,
		"confrun.yaml": "version: 1\nclasses: {requeue: {behaviours: {FR-22: {test: TestRequeue}, FR-16: {test: TestNack}}}}\n" +
			"transports: {bus: {runner: go, args: [-race], name: '{{test}}'}}\n",
	})
	c.run("exec", "--retries", "0").want(1, "the behaviours beside it may have caused")
	c.tryDefer("bus/default", "FR-22").want(4, "the race may be theirs", "--behaviour FR-22")
	c.tryDefer("bus/default", "FR-16").want(4, "the race may be theirs")

	c.run("exec", "--format", "json").want(1).wantUnit(requeueUnit, "failed", "", "FR-22=passed", "FR-16=failed")
	c.tryDefer("bus/default", "FR-22").want(4, "it passed")
	c.tryDefer("bus/default", "FR-16").want(0)
	c.run("record").want(0, "FR-22: Pass")
	clone := ledgerClone(c)
	clone.run("exec").want(0)
	clone.run("audit", "--strict", "--complete").want(0)
}
