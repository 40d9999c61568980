package bench

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/confrun/confrun/plan"
	"github.com/confrun/confrun/runners"
)

// byHand runs one of the example's transports without confrun.
type byHand struct {
	*bench
	units     []plan.Unit
	transport *plan.Transport
	stack     *plan.Stack
	probe     plan.Probe
	binary    string
}

// greetings are the first bytes of each protocol. Only a broker that is up answers them.
var greetings = map[string]string{
	"redis": "PING\r\n",
	"kafka": "\x00\x00\x00\x0a\x00\x12\x00\x00\x00\x00\x00\x01\xff\xff", // ApiVersions
}

func (b *bench) byHand(transport string) *byHand {
	units, err := b.plan.Select(plan.Selection{Transports: []string{transport}})
	b.must(err)
	stack := units[0].Stack
	units = slices.DeleteFunc(units, func(unit plan.Unit) bool { return unit.Stack != stack })
	h := &byHand{
		bench: b, units: units, transport: units[0].Transport, stack: units[0].Stack, probe: units[0].Stack.Ready[0],
		binary: filepath.Join(b.work, transport+".test"),
	}
	// The cheapest check that there is, so that the script loses nothing to a slow one.
	healthcheck := fmt.Sprintf(`services: {%s: {healthcheck: {interval: 1s, retries: 120, test: [CMD-SHELL, "nc -z 127.0.0.1 %d || bash -c '</dev/tcp/127.0.0.1/%[2]d'"]}}}`,
		h.probe.Service, h.probe.Port)
	b.must(os.WriteFile(h.binary+".yaml", []byte(healthcheck), 0o644))
	b.in(b.plan.Path(h.transport.Dir)).do("go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", h.binary, h.transport.Packages[0])
	return h
}

// onBroker starts the broker, calls use with the tests' environment, and removes the broker. With
// wait it leaves readiness to Compose; otherwise it asks the broker every few milliseconds.
func (h *byHand) onBroker(wait bool, use func(env []string)) {
	project := fmt.Sprint("confrun-bench-", os.Getpid()) + "-" + h.stack.Name
	compose := []string{"docker", "compose", "-p", project, "-f", h.plan.Path(h.stack.Compose[0])}
	up := []string{"up", "-d"}
	if wait {
		up = []string{"-f", h.binary + ".yaml", "up", "--wait"}
	}
	sh := h.in(h.plan.Root)
	defer sh.do(slices.Concat(compose, []string{"down", "-v", "-t0"})...)
	sh.do(slices.Concat(compose, up)...)
	address := sh.do("docker", "port", project+"-"+h.probe.Service+"-1", fmt.Sprint(h.probe.Port))
	for deadline := time.Now().Add(h.stack.ReadyTimeout); !wait && !answers(address, greetings[h.probe.Kind]); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatal("the broker did not answer")
		}
	}
	var env []string
	for name, template := range h.stack.Env {
		value, err := plan.Expand(template, map[string]any{"address": func(string, int) string { return address }})
		h.must(err)
		env = append(env, name+"="+value)
	}
	use(env)
}

func answers(address, greeting string) bool {
	connection, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return false
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(time.Second))
	_, _ = connection.Write([]byte(greeting))
	n, _ := connection.Read(make([]byte, 1))
	return n > 0
}

func runPattern(units []plan.Unit) string {
	all := plan.Unit{Transport: units[0].Transport}
	for _, unit := range units {
		all.Expected = append(all.Expected, unit.Expected...)
	}
	return runners.Filter(all)[1]
}

// tunedScript is the best that we could write. It builds while the broker starts, asks the broker every 5 ms, and runs
// every test at once in one process.
func (h *byHand) tunedScript() {
	dir := h.plan.Path(h.transport.Dir)
	build := h.in(dir).command("go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", h.binary, h.transport.Packages[0])
	h.must(build.Start())
	h.onBroker(false, func(env []string) {
		h.must(build.Wait())
		h.in(filepath.Join(dir, h.transport.Packages[0]), env...).do(h.binary, "-test.parallel=128", "-test.run="+runPattern(h.units))
	})
}

// usualScript is what a careful maintainer would write.
func (h *byHand) usualScript() {
	h.onBroker(true, func(env []string) {
		h.in(h.plan.Path(h.transport.Dir), env...).
			do(h.gotestsum, "--", "-count=1", "-parallel=64", "-run="+runPattern(h.units), h.transport.Packages[0])
	})
}
