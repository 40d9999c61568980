package compose

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/probe"
)

const (
	redisServer = anyPort + `, command: [redis-server, --protected-mode, "no", `
	redisNode   = redisServer + `--cluster-enabled, "yes"]`
	addSlots    = "cluster addslotsrange 0 16383"
)

func watch(t *testing.T, s *Stack) *Watch {
	t.Helper()
	w, err := s.Watch(t.Context())
	must(t, err)
	return w
}

// inside runs a script in a service's container.
func inside(t *testing.T, s *Stack, service, script string) string {
	t.Helper()
	return docker(t, "exec", value(t, s, `{{container "`+service+`"}}`), "bash", "-c", script)
}

// refuses waits until the stack's first probe says that the broker answers and does not serve.
func refuses(t *testing.T, s *Stack, says string) {
	t.Helper()
	var refusal probe.NotServing
	eventually(t, "the probe says "+says, func() (answers bool) {
		refusal, answers = errors.AsType[probe.NotServing](s.checks[0].Run(t.Context()))
		return answers
	})
	contains(t, refusal.Error(), says)
}

func TestARedisThatRefusesWritesDoesNotServe(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(redisServer+`--requirepass, hunter2]`))
	s := p.start(p.host(Options{}), p.spec(redisSpec))
	ask := func(command string) { inside(t, s, "redis", "REDISCLI_AUTH=hunter2 redis-cli "+command) }
	for _, test := range []struct{ harm, says, cure string }{
		{"config set maxmemory 1", "OOM", "config set maxmemory 0"},
		{"config set min-replicas-to-write 1", "NOREPLICAS", "config set min-replicas-to-write 0"},
		{"replicaof 127.0.0.1 1", "READONLY", "replicaof no one"},
	} {
		ask(test.harm)
		refuses(t, s, test.says)
		ask(test.cure)
		must(t, s.checks[0].Run(t.Context()))
	}
	w := watch(t, s)
	ask("config set maxmemory 1")
	equal(t, w.End(""), "")
	contains(t, w.Confirm(), "the broker does not serve")
}

func TestAReplicaServesOnlyBesideItsPrimary(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(redisServer+`--repl-diskless-sync-delay, "0"]}
  replica: {image: '@IMAGE', `+redisServer+`--replicaof, redis, "6379"]`))
	s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml], ready: [{probe: redis, service: replica}, {probe: redis, service: redis}]`))
	contains(t, inside(t, s, "replica", "redis-cli info replication"), "master_link_status:up")
	inside(t, s, "replica", "redis-cli replicaof 127.0.0.1 1")
	refuses(t, s, "no link to its primary")
}

func TestAClusterIsReadyOnceFormed(t *testing.T) {
	t.Parallel()
	const job = "}\n  form: {image: '@IMAGE', command: [sh, -c, 'until redis-cli -h redis " + addSlots + "; do sleep 0.1; done']"
	for name, test := range map[string]struct{ file, spec string }{
		"by a job":  {redisNode + job, ", jobs: [form]"},
		"by a step": {redisNode, ", after-start: [{run: [sh, -c, redis-cli " + addSlots + "], service: redis}]"},
		"by a script that outlasts the grace": {fmt.Sprintf(anyPort+`, command: [sh, -c, '(sleep %.0f; redis-cli %s) & exec redis-server --protected-mode no --cluster-enabled yes']`,
			formingGrace.Seconds()+4, addSlots), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, redisFile(test.file))
			equal(t, say(t, p.start(p.host(Options{}), p.spec(redisSpec+test.spec)), "SET a b"), "+OK")
		})
	}
}

func TestAClusterThatNobodyFormsIsLeftToTheTests(t *testing.T) {
	t.Parallel()
	for name, formed := range map[string]bool{"that form it": true, "that do not": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, redisFile(redisNode))
			s := p.start(p.host(Options{}), p.spec(redisSpec+", ready-timeout: 1h"))
			p.wantNotice("left to the tests")
			w := watch(t, s)
			if !formed {
				equal(t, w.End(""), "")
				contains(t, w.Confirm(), "0 of 16384 slots")
				return
			}
			say(t, s, addSlots)
			eventually(t, "the cluster is seen to serve", s.formedByTests.Load)
			say(t, s, "CLUSTER RESET")
			equal(t, w.End("")+w.Confirm(), "")
		})
	}
}

func TestAProcessStackShowsWhetherAnythingCouldFormItsCluster(t *testing.T) {
	t.Parallel()
	testenv.NeedTool(t, "redis-server", "ps")
	const server = `exec redis-server --bind 127.0.0.1 --dir {{scratch}} --port {{port "redis" 6379}}`
	for script, want := range map[string]bool{server: false, "sleep 600 & " + server: true} {
		p := newProject(t, nil)
		s := p.start(p.host(Options{}), p.spec(`process: [sh, -c, '`+script+`'], ready: [{probe: redis, service: redis}]`))
		equal(t, s.mayBeForming(t.Context()), want)
	}
}

func TestJetStreamNeedsAMetaLeader(t *testing.T) {
	t.Parallel()
	testenv.NeedDocker(t, "confrun-local/nats")
	node := func(name string) string {
		return fmt.Sprintf(`
  %[1]s:
    image: confrun-local/nats
    ports: ["127.0.0.1::4222"]
    command: [-js, -n, %[1]s, --user, me, --pass, hunter2, --cluster_name, c, --cluster, "nats://0.0.0.0:6222", --routes, "nats://a:6222,nats://b:6222"]`, name)
	}
	p := newDockerProject(t, map[string]string{"compose.yaml": "services:" + node("a") + node("b")})
	const spec = `compose: [compose.yaml], env: {URL: 'nats://me:hunter2@{{address "a" 4222}}'}, `
	s := p.start(p.host(Options{}), p.spec(spec+`ready: [{probe: nats, service: a}]`))
	s.stopFollowing()
	docker(t, "kill", value(t, s, `{{container "b"}}`))
	refuses(t, s, "no meta leader")
}

func TestAPostgresInRecoveryDoesNotServe(t *testing.T) {
	t.Parallel()
	p := recipe(t, "postgres")
	s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml], ready: [{probe: postgres, service: postgres}]`))
	inside(t, s, "postgres", `touch "$PGDATA/standby.signal"`)
	docker(t, "restart", value(t, s, `{{container "postgres"}}`))
	refuses(t, s, "it is in recovery")
}

// One node serves each case, since RabbitMQ is slow to start. Each stack here is another view of it.
func TestARabbitMQAlarm(t *testing.T) {
	t.Parallel()
	p := recipe(t, "rabbitmq")
	h := p.host(Options{})
	logOnly := p.start(h, p.spec(`compose: [compose.yaml], ready-timeout: 8m, ready: [{probe: log, service: rabbitmq, line: startup complete}]`))
	logOnly.copy.Locks.Release() // or the other views would wait for its port
	address := value(t, logOnly, `{{address "rabbitmq" 5672}}`)
	running := p.namedSpec("running", `ready-timeout: 10s, ready: [{probe: amqp, address: "`+address+`"}], env: {URL: "amqp://confrun:confrun@`+address+`"}`)
	control := func(call string) { inside(t, logOnly, "rabbitmq", "rabbitmqctl eval '"+call+".'") }

	wrongPassword := probe.Target{Kind: "amqp", Address: address, Login: &probe.Login{User: "confrun", Password: "wrong"}}
	equal(t, probe.IsUnasked(probe.Check(t.Context(), wrongPassword)), true)
	wrongPassword.Login.OfTests = true
	contains(t, fmt.Sprint(probe.Check(t.Context(), wrongPassword)), "the tests' URL")

	// An alarm that soon clears reaches a publisher, and stays in the log.
	noLog := p.start(h, running)
	byLog, byProtocol := watch(t, logOnly), watch(t, noLog)
	control(`rabbit_disk_monitor:set_disk_free_limit(1 bsl 60), timer:sleep(3000), rabbit_disk_monitor:set_disk_free_limit(1)`)
	for _, w := range []*Watch{byLog, byProtocol} {
		eventually(t, "the alarm is told", func() bool { return w.stack.harmed.reason() != "" })
		contains(t, w.End(""), "alarm (low on disk)")
		contains(t, w.Harm(), "alarm (low on disk)")
	}
	contains(t, fmt.Sprint(logOnly.loggedAlarm(t.Context())), "alarm (low on disk)")
	must(t, noLog.Discard(t.Context()))
	must(t, logOnly.alarmLogs[0].check(t.Context()))

	control(`vm_memory_monitor:set_vm_memory_high_watermark({absolute, 1})`)
	running.ReadyTimeout /= 4
	p.fails(h, running, "not ready within", "alarm (low on memory)")
	contains(t, fmt.Sprint(logOnly.alarmLogs[0].check(t.Context())), "alarm (low on memory)")
}

func TestALoggedAlarmDelaysReadinessAndEndsAnAttempt(t *testing.T) {
	t.Parallel()
	const line = "disk resource limit alarm %s on node 'rabbit@a'.\n"
	p := newProject(t, map[string]string{"said": fmt.Sprintf(line, "set")})
	spec := p.spec(`process: [sh, -c, "cat said; echo started; exec sleep 600"], ready: [{probe: log, line: started}], ready-timeout: 3s,
		after-start: [{run: ["true"]}]`)
	p.fails(p.host(Options{}), spec, "alarm (low on disk)")

	both := fmt.Sprintf(line+line, "set", "cleared")
	p.write(map[string]string{"said": both})
	spec.ReadyTimeout = 0
	s := p.start(p.host(Options{}), spec)
	s.stopFollowing() // End must not depend on the line having been followed
	equal(t, watch(t, s).End(""), "")
	w := watch(t, s)
	log, err := os.OpenFile(filepath.Join(s.copy.Record.Dir, "log"), os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	defer log.Close()
	_, _ = log.WriteString(both)
	contains(t, w.End(""), "alarm (low on disk)")
}

func TestCredentialsGoOnlyToTheAddressThatTheyAreFor(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	s := p.start(p.host(Options{}), p.spec(`env: {A: "amqp://a:1@elsewhere.invalid:5672", B: "amqp://b:2@localhost:5673,amqp://c:%403@localhost:5672/v"}`))
	env, err := s.Env(map[string]string{"C": "amqp://d@localhost"})
	must(t, err)
	at := func(address string) string {
		return fmt.Sprint(loginsIn(env, probe.Target{Kind: "amqp", Address: address}))
	}
	equal(t, at("127.0.0.1:5672"), fmt.Sprint([]probe.Login{{User: "c", Password: "@3", Database: "v", OfTests: true}, {User: "d"}}))
	equal(t, at("127.0.0.1:5674"), "[]")
}

func TestEachRecipeKeepsWhatIsDurableWhenKilled(t *testing.T) {
	t.Parallel()
	const (
		psql  = `psql -qtU confrun -c `
		nats  = `exec 3<>/dev/tcp/127.0.0.1/4222; printf 'SUB r 1\r\nPUB $JS.API.STREAM.%s.kept r 2\r\n{}\r\n' >&3; timeout 30 grep -am1 '^{' <&3`
		admin = `exec 3<>/dev/tcp/127.0.0.1/8080; printf '%s /admin/v2/persistent/public/default%s HTTP/1.0\r\nContent-Length: 0\r\n\r\n' >&3; cat <&3`
		mqtt  = `exec 3<>/dev/tcp/127.0.0.1/1883; printf '\x10\x0c\x00\x04MQTT\x04\x02\x00\x3c\x00\x00%s' >&3; `
	)
	for name, test := range map[string]struct{ kind, write, read string }{
		"redis":    {"redis", "redis-cli set a kept", "redis-cli get a"},
		"postgres": {"postgres", psql + `"create table t as select 'kept'"`, psql + `"select * from t"`},
		"nats":     {"nats", strings.Replace(fmt.Sprintf(nats, "CREATE"), `2\r\n{}`, `15\r\n{"name":"kept"}`, 1), fmt.Sprintf(nats, "INFO")},
		"mosquitto": {"mqtt", fmt.Sprintf(mqtt, `\x31\x07\x00\x01tkept`) + `until grep -qs kept /tmp/mosquitto.db; do sleep 0.1; ((++n < 300)) || exit; done`,
			fmt.Sprintf(mqtt, `\x82\x06\x00\x01\x00\x01t\x00`) + `timeout 30 head -c 18 <&3`},
		"pulsar":   {"pulsar", fmt.Sprintf(admin, "PUT", "/kept") + "| grep 204", fmt.Sprintf(admin, "GET", "")},
		"rabbitmq": {"amqp", "rabbitmqctl add_vhost kept", "rabbitmqctl list_vhosts"},
		// The probe's own question makes Kafka create a topic, and here it is a file that shows the folder to last.
		"kafka": {"kafka", `echo kept >"$KAFKA_LOG_DIRS/__consumer_offsets-0/mark"`, `cat "$KAFKA_LOG_DIRS/__consumer_offsets-0/mark"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := recipe(t, name)
			s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml], isolate: true, ready-timeout: 8m, ready: [{probe: `+test.kind+`, service: `+name+`}]`))
			id := value(t, s, `{{container "`+name+`"}}`)
			inside(t, s, name, test.write)
			docker(t, "kill", id)
			docker(t, "start", id)
			var refusal error
			defer func() { must(t, refusal) }() // says why, where the wait gives up
			eventually(t, "it serves again", func() bool { refusal = s.checks[0].Run(t.Context()); return refusal == nil })
			contains(t, inside(t, s, name, test.read), "kept")

			volumes := strings.Fields(docker(t, "inspect", "--format", `{{range .Mounts}}{{.Name}} {{end}}`, id))
			must(t, s.Discard(t.Context()))
			for _, volume := range volumes {
				equal(t, exec.CommandContext(context.Background(), "docker", "volume", "inspect", volume).Run() != nil, true)
			}
		})
	}
}
