package compose

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/confrun/confrun/compose/internal/engine"
	"github.com/confrun/confrun/compose/internal/port"
	"github.com/confrun/confrun/compose/internal/wait"
	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/plan"
)

const redisImage = "confrun-local/redis"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		servePong(os.Args[2])
	}
	cache, err := os.MkdirTemp("", "confrun-compose-")
	if err != nil {
		panic(err)
	}
	os.Setenv("XDG_CACHE_HOME", cache)
	_ = flag.Set("test.parallel", "6") // these tests mostly wait for the engine
	endTurn := func() {}
	if flag.Parse(); !testing.Short() {
		endTurn = testenv.TakeTurnAtBrokers()
	}
	code := m.Run()
	endTurn()
	os.RemoveAll(cache)
	os.Exit(code)
}

// servePong is a broker for the process stacks, which must be tested where only Go is installed.
func servePong(address string) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		panic(err)
	}
	fmt.Println("\x1b[32mlistening\x1b[0m as", os.Getpid())
	pong(listener, func(line string) {
		if fmt.Println("heard", line); line == "DIE" {
			os.Exit(7)
		}
	})
}

func pong(listener net.Listener, heard func(string)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				if line := lines.Text(); line != "" && line[0] != '*' && line[0] != '$' {
					heard(line)
					fmt.Fprintf(conn, "+PONG %d\r\n", os.Getpid())
				}
			}
		}()
	}
}

// listen serves pong from the test itself.
func listen(t *testing.T, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go pong(listener, func(string) {})
	return listener
}

// project is a user's folder. In its files @IMAGE, @PORT, @NAME and @SELF stand for the Redis image, a
// free port, a name that nothing has, and the test's own program.
type project struct {
	t          testing.TB
	dir        string
	port, name string

	mutex   sync.Mutex
	notices []string
}

func newProject(t testing.TB, files map[string]string) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir(), port: freePort(), name: "test" + strings.ToLower(rand.Text()[:10])}
	p.write(files)
	return p
}

// newDockerProject also checks, at the end, that nothing of the project is left.
func newDockerProject(t testing.TB, files map[string]string) *project {
	t.Helper()
	testenv.NeedDocker(t, redisImage)
	p := newProject(t, files)
	t.Cleanup(func() {
		p.wantNothingLeft()
		_, _ = p.host(Options{}).Sweep(context.Background(), true)
	})
	return p
}

// givenPorts keeps two projects from drawing one port: nothing may listen there, and the second would
// still wait for the first one's turn to end.
var givenPorts sync.Map

func freePort() string {
	for {
		number := 10000 + mathrand.N(9000)
		if _, given := givenPorts.LoadOrStore(number, true); !given && port.TCP("", number).CanBind() {
			return fmt.Sprint(number)
		}
	}
}

func (p *project) fill(text string) string {
	self, _ := os.Executable()
	return strings.NewReplacer("@IMAGE", redisImage, "@PORT", p.port, "@NAME", p.name, "@SELF", self).Replace(text)
}

func (p *project) write(files map[string]string) {
	p.t.Helper()
	for name, content := range files {
		testenv.WriteFiles(p.t, p.dir, map[string]string{name: p.fill(content)})
	}
}

// spec reads a stack as users write it, as the body of a flow mapping.
func (p *project) spec(body string) *plan.Stack { return p.namedSpec("broker", body) }

func (p *project) namedSpec(name, body string) *plan.Stack {
	p.t.Helper()
	config := filepath.Join(p.dir, "confrun.yaml")
	must(p.t, os.WriteFile(config, []byte(p.fill(`version: 1
classes: {c: {behaviours: {B: {test: T}}}}
transports: {t: {runner: command, command: [x], name: "{{test}}", stack: `+name+`}}
stacks: {`+name+`: {`+strings.ReplaceAll(body, "\t", " ")+`}}`)), 0o644))
	loaded, err := plan.Load(config)
	must(p.t, err)
	return loaded.Stacks[0]
}

func (p *project) host(options Options) *Host {
	options.Root, options.Processes = p.dir, filepath.Join(p.dir, ".confrun", "processes")
	options.Notify = func(_, message string) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.notices = append(p.notices, message)
	}
	h := NewHost(options)
	p.t.Cleanup(h.Close)
	return h
}

func (p *project) noticed(text string) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.ContainsFunc(p.notices, func(notice string) bool { return strings.Contains(notice, p.fill(text)) })
}

func (p *project) wantNotice(text string) {
	p.t.Helper()
	if !p.noticed(text) {
		p.t.Fatalf("want the notice %q among %q", text, p.notices)
	}
}

func (p *project) start(h *Host, spec *plan.Stack) *Stack {
	p.t.Helper()
	s, err := h.Start(p.t.Context(), spec)
	must(p.t, err)
	p.t.Cleanup(func() { must(p.t, s.Discard(context.Background())) })
	return s
}

// fails wants a start that fails past its requirements, and says each text in few bytes.
func (p *project) fails(h *Host, spec *plan.Stack, texts ...string) {
	p.t.Helper()
	s, err := h.Start(p.t.Context(), spec)
	if err == nil {
		must(p.t, s.Discard(p.t.Context()))
		p.t.Fatal("the stack started")
	}
	failure, _ := errors.AsType[*StartError](err)
	if failure.Blocked || !failure.PastRequires || len(err.Error()) > maxMessage {
		p.t.Fatalf("got %#v", err)
	}
	for _, text := range texts {
		contains(p.t, err.Error(), p.fill(text))
	}
}

func (p *project) leftovers() []string {
	filter := "label=" + engine.LabelRoot + "=" + p.dir
	return strings.Fields(docker(p.t, "ps", "-aq", "--filter", filter) + "\n" +
		docker(p.t, "network", "ls", "-q", "--filter", filter) + "\n" + docker(p.t, "volume", "ls", "-q", "--filter", filter))
}

func (p *project) wantNothingLeft() {
	p.t.Helper()
	if left := p.leftovers(); len(left) > 0 {
		p.t.Errorf("left %v", left)
	}
	p.wantNoFilesLeft()
}

func (p *project) wantNoFilesLeft() {
	p.t.Helper()
	h := p.host(Options{})
	records, _ := filepath.Glob(filepath.Join(h.store.Dir, h.store.Project+"*"))
	scratch, _ := filepath.Glob(filepath.Join(h.options.StateDir, "stacks", "*"))
	if len(records)+len(scratch) > 0 {
		p.t.Errorf("left %v %v", records, scratch)
	}
}

// abandon leaves a stack as a killed confrun would: up, on record, and with no turn.
func abandon(s *Stack) {
	s.leaveOnce.Do(func() {
		s.stopFollowing()
		s.copy.Record.Lock.Release()
		s.copy.Locks.Release()
	})
}

func docker(t testing.TB, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(context.Background(), "docker", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("docker %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func value(t testing.TB, s *Stack, template string) string {
	t.Helper()
	pairs, err := s.Env(map[string]string{"V": template})
	must(t, err)
	return strings.TrimPrefix(pairs[len(pairs)-1], "V=")
}

// say sends an inline Redis command and gives the answer.
func say(t testing.TB, s *Stack, command string) string {
	t.Helper()
	conn, err := net.Dial("tcp", value(t, s, `{{address "redis" 6379}}`))
	must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "%s\r\n", command)
	lines := bufio.NewScanner(conn)
	if lines.Scan(); strings.HasPrefix(lines.Text(), "$") && lines.Text() != "$-1" {
		lines.Scan()
	}
	return lines.Text()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("want %q in:\n%s", part, text)
	}
}

// eventually waits as long as a broker may take to start. It asks ever more seldom, so as not to slow a busy one.
func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); !happened(); time.Sleep(wait.Backoff(start)) {
		if time.Since(start) > 8*time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// redisFile is a compose file with one Redis, and more keys for it.
func redisFile(more string) map[string]string {
	return map[string]string{"compose.yaml": "services:\n  redis: {image: '@IMAGE', " + more + "}\n"}
}

const (
	anyPort   = `ports: ["127.0.0.1::6379"]`
	fixedPort = `ports: ["127.0.0.1:@PORT:6379"]`
	redisSpec = `compose: [compose.yaml], ready: [{probe: redis, service: redis}]`
)
