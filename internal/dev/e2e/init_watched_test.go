package e2e

import (
	"net"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
)

const initBrokers = `services:
  cache: {image: confrun-local/redis, ports: ["127.0.0.1::6379"]}
  bus: {image: confrun-local/nats, ports: ["127.0.0.1::4222"]}
  unused: {image: "Not An Image/rabbitmq", ports: ["127.0.0.1::5672"]}
`

func initWantUnits(c *checkout, want ...string) {
	c.t.Helper()
	var got []string
	for line := range strings.Lines(c.run("plan").want(0).stdout) {
		if fields := strings.Fields(line); len(fields) > 2 {
			got = append(got, fields[0]+" "+fields[2])
		}
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		c.t.Errorf("the units are %q, want %q, of\n%s", got, want, c.read("confrun.yaml"))
	}
}

func TestDiscoveryFindsTheBaseClassesThatTalkToBrokers(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "pytest")
	testenv.NeedDocker(t, "confrun-local/redis", "confrun-local/nats")
	files := map[string]string{
		"compose.yaml": initBrokers, "pytest.ini": "[pytest]\npythonpath = .\naddopts = --import-mode=importlib", "docs/guide.md": "",
		"tests/base.py": `class BaseSending:
    def test_send(self): self.ping()
    def test_nack(self): self.ping()
`,
		"tests/schema/base.py": "class Schema:\n" + "    def test_a(self): pass\n    def test_b(self): pass\n    def test_c(self): pass\n",
		"tests/test_codec.py":  "def test_codec(): open('trace.out', 'w').close()",
	}
	for broker, variable := range map[string]string{"redis": "REDIS_ADDRESS", "nats": "NATS_URL"} {
		files["lib/"+broker+"/client.py"] = `import os, socket
def ping():
    host, port = os.environ["` + variable + `"].split("/")[-1].split(":")
    with socket.create_connection((host, int(port))) as c:
        c.sendall(b"PING\r\n")
        answer = b""
        while b"PONG" not in answer: answer += c.recv(4096)
`
		files["tests/"+broker+"/test_send.py"] = "from lib." + broker + `.client import ping
from tests.base import BaseSending
class TestMocked(BaseSending):
    def ping(self): pass
class TestSending(BaseSending):
    def ping(self): ping()
`
		files["tests/schema/test_"+broker+".py"] = "from tests.schema.base import Schema\nclass TestSchema(Schema): pass\n"
	}
	// NATS's adapter imports the other only when it is used.
	files["lib/nats/client.py"] += "        import lib.redis.client\n"
	c := newCheckout(t, files)
	c.run("init", "--discover").want(0, "The suite is tests/base.py", "talk to no broker", "Left out rabbitmq, which no test missed", "The run wrote trace.out")
	initWantUnits(c, "nats/default/requeue nats", "nats/default/sending nats", "nats/-/rest nats",
		"redis/default/requeue redis", "redis/default/sending redis", "redis/-/rest redis", "other/-/rest none")
	if config := c.read("confrun.yaml"); strings.Contains(config, "TestMocked") {
		t.Errorf("a row is of mocked tests:\n%s", config)
	}
	initWantTests(c.run("exec", "--format", "json").want(0), 15, 0)

	c.git("add", "--all")
	c.git("commit", "--message", "Adopt")
	c.write(map[string]string{"docs/guide.md": "More", "lib/nats/client.py": files["lib/nats/client.py"] + "# more\n"})
	if planned := c.run("plan", "--changed-since", "HEAD").want(0, "nats/default/sending").stdout; strings.Contains(planned, "redis/") {
		t.Errorf("an edit to the docs and to the other adapter runs\n%s", planned)
	}
}

func TestDiscoveryTellsGoTestsOfOnePackageApart(t *testing.T) {
	t.Parallel()
	testenv.NeedDocker(t, "confrun-local/redis", "confrun-local/nats")
	c := newCheckout(t, map[string]string{"go.mod": initSuite["go.mod"], "compose.yaml": initBrokers, "bus_test.go": `package bus

import (
	"bufio"
	"net"
	"os"
	"strings"
	"testing"
)

func run(t *testing.T, address string) {
	for _, name := range []string{"Send", "Order"} {
		t.Run(name, func(t *testing.T) {
			if address == "none" {
				return
			}
			c, err := net.Dial("tcp", address)
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close()
			c.Write([]byte("PING\r\n"))
			for lines := bufio.NewScanner(c); lines.Scan() && !strings.Contains(lines.Text(), "PONG"); {
			}
		})
	}
}

func TestLists(t *testing.T)  { run(t, os.Getenv("REDIS_ADDR")) }
func TestNATS(t *testing.T)   { run(t, os.Getenv("NATS_ADDR")) }
func TestKafka(t *testing.T)  { run(t, "none") }
func TestMemory(t *testing.T) { run(t, "none") }
func TestCodec(t *testing.T)  {}
`})
	c.run("init", "--discover").want(0, "talk to no broker: TestKafka")
	initWantUnits(c, "redis/default/general redis", "redis/-/rest redis", "nats/default/general nats", "nats/-/rest nats",
		"memory/default/general none", "memory/-/rest none", "other/-/rest none")
	initWantTests(c.run("exec", "--format", "json").want(0), 9, 0)
}

func TestDiscoveryFindsAJestSuiteThatAnotherFileDefines(t *testing.T) {
	t.Parallel()
	testenv.NeedDocker(t, "confrun-local/redis")
	c := newCheckout(t, map[string]string{
		".gitignore": "node_modules", "package.json": `{"scripts": {"test": "jest"}}`,
		"compose.yaml": `services: {cache: {image: confrun-local/redis, ports: ["127.0.0.1::6379"]}}`,
		"kit/suite.js": `module.exports = (ping) => describe("a transport", () => {
  beforeAll(ping);
  it("sends", () => {});
  it("keeps the order", () => {});
});`,
		"src/store.test.js": `const [host, port] = process.env.REDIS_ADDR.split(":");
describe("Store", () => require("../kit/suite")(() => new Promise((done) => {
  const c = require("net").connect(port, host, () => c.write("PING\r\n")).on("data", () => c.end()).on("close", () => done());
})));`,
		"src/core.test.js": `for (const name of ["json", "xml"]) describe(name, () => { it("sends", () => {}); it("nacks", () => {}); });`,
	})
	testenv.LinkNodeModules(t, c.dir)
	c.run("init", "--discover").want(0, "The suite is kit/suite.js: 2 behaviours for redis")
	initWantUnits(c, "redis/default/general redis", "redis/-/rest redis", "other/-/rest none")
	initWantTests(c.run("exec", "--format", "json").want(0), 6, 0)
}

func TestDiscoveryThatShowsNoWorkingConfigIsNoResult(t *testing.T) {
	t.Parallel()
	suite := func(body string) map[string]string {
		return map[string]string{"go.mod": initSuite["go.mod"], "a_test.go": goTestFile("", "func TestA(t *testing.T) {"+body+"}")}
	}
	refused := newCheckout(t, suite(`t.Fatal("dial tcp [::1]:" + "42" + "22: connect: connection refused")`))
	refused.run("init", "--discover").want(3, "could not reach their broker", "confrun init --discover --recipe nats", "Nothing was written")
	newCheckout(t, suite(`t.Run("b", func(*testing.T) {}); t.Error("in clean-up")`)).run("init", "--discover").want(0, "TestA: ", "in clean-up")
}

func TestDiscoveryRunsNoTestAgainstWhateverHasABrokersPort(t *testing.T) {
	t.Parallel()
	testenv.NeedDocker(t, "confrun-local/redis")
	squatter, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer squatter.Close()
	newCheckout(t, map[string]string{
		"go.mod": initSuite["go.mod"], "a_test.go": goTestFile("", "func TestA(*testing.T) {}"),
		"compose.yaml": `services: {cache: {image: confrun-local/redis, ports: ["` + squatter.Addr().String() + `:6379"]}}`,
	}).run("init", "--discover").want(3, "stack redis did not start", "Nothing was written")
}
