package compose

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/confrun/confrun/internal/dev/testenv"
	"github.com/confrun/confrun/internal/probe"
)

// selfSigned gives a certificate that is its own authority, and its key.
func selfSigned(t *testing.T, name string) (certificate, key string) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}))
}

// Each broker demands TLS and a password, and Redis and Kafka a client certificate too.
func TestProbesLogInOverTLSAndNameARefusal(t *testing.T) {
	t.Parallel()
	const (
		password = "correct-horse"
		jaas     = "org.apache.kafka.common.security"
	)
	for name, broker := range map[string]struct{ kind, service, keys string }{
		"redis": {"redis", `command: [redis-server, --port, "0", --tls-port, "6379", --tls-cert-file, /certs/broker.pem, --tls-key-file, /certs/broker.key,
			--tls-ca-cert-file, /certs/client.pem, --user, tests, "on", ">correct-horse", "~*", "+@all", --requirepass, other]`, ""},
		"nats": {"nats", `command: [--tls, --tlscert, /certs/broker.pem, --tlskey, /certs/broker.key, --user, tests, --pass, correct-horse]`, ""},
		"mosquitto": {"mqtt", `command: [sh, -c, 'mosquitto_passwd -b -c /tmp/users tests correct-horse; chmod a+r /tmp/users;
			printf "listener 1883\ncertfile /certs/broker.pem\nkeyfile /certs/broker.key\npassword_file /tmp/users\n" >/tmp/conf; exec mosquitto -c /tmp/conf']`, ""},
		"rabbitmq": {"amqp", `environment: {RABBITMQ_DEFAULT_USER: tests, RABBITMQ_DEFAULT_PASS: correct-horse, RABBITMQ_DEFAULT_VHOST: own, RABBITMQ_CONFIG_FILE: /certs/rabbitmq.conf}`, ", database: own"},
		"postgres": {"postgres", `environment: {POSTGRES_USER: tests, POSTGRES_PASSWORD: correct-horse}, entrypoint: [bash, -c,
			'install -o postgres -m 600 /certs/broker.key /tmp/key; exec postgres-entrypoint.sh postgres -c ssl=on -c ssl_cert_file=/certs/broker.pem -c ssl_key_file=/tmp/key']`, ""},
		"kafka": {"kafka", `environment: {KAFKA_NODE_ID: 1, KAFKA_PROCESS_ROLES: "broker,controller", KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER,
			KAFKA_LISTENERS: "HOST://:9092,PLAIN://:9093,INTERNAL://:9094,CONTROLLER://:9095", KAFKA_CONTROLLER_QUORUM_VOTERS: "1@127.0.0.1:9095",
			KAFKA_ADVERTISED_LISTENERS: "HOST://127.0.0.1:PORT,PLAIN://kafka:9093,INTERNAL://kafka:9094", KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL,
			KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: "HOST:SASL_SSL,PLAIN:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT",
			KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1, KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1,
			KAFKA_LISTENER_NAME_HOST_SSL_CLIENT_AUTH: required, KAFKA_SSL_KEYSTORE_TYPE: PEM, KAFKA_SSL_KEYSTORE_LOCATION: /certs/both.pem,
			KAFKA_SSL_TRUSTSTORE_TYPE: PEM, KAFKA_SSL_TRUSTSTORE_LOCATION: /certs/client.pem, KAFKA_SASL_ENABLED_MECHANISMS: "PLAIN,SCRAM-SHA-512",
			KAFKA_OPTS: -Djava.security.auth.login.config=/certs/jaas.conf}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.NeedDocker(t, "confrun-local/"+name)
			brokerCert, brokerKey := selfSigned(t, "broker.test")
			clientCert, clientKey := selfSigned(t, "client")
			port := freePort()
			p := newDockerProject(t, map[string]string{
				"certs/broker.pem": brokerCert, "certs/broker.key": brokerKey, "certs/both.pem": brokerKey + brokerCert, "certs/client.pem": clientCert, "certs/client.key": clientKey,
				"certs/rabbitmq.conf": "listeners.tcp = none\nlisteners.ssl.default = 5672\nssl_options.certfile = /certs/broker.pem\nssl_options.keyfile = /certs/broker.key\nlog.console = true\n",
				"certs/jaas.conf":     "KafkaServer { " + jaas + `.plain.PlainLoginModule required user_tests="correct-horse"; ` + jaas + ".scram.ScramLoginModule required; };",
				"compose.yaml": fmt.Sprintf(`services: {%s: {image: confrun-local/%[1]s, volumes: ["./certs:/certs:ro"], ports: ["127.0.0.1:%s:%d"], %s}}`,
					name, port, probe.Named(broker.kind).Port, strings.NewReplacer("\t", " ", ":PORT,", ":"+port+",").Replace(broker.service)),
			})
			s := p.start(p.host(Options{}), p.spec(`compose: [compose.yaml], ready-timeout: 8m, ready: [{probe: `+broker.kind+`, service: `+name+broker.keys+`, user: tests,
				password: correct-horse, ca: certs/broker.pem, server-name: broker.test, cert: certs/client.pem, key: certs/client.key}]`))
			contains(t, strings.Join(s.Secrets(), " "), password)
			with := func(change func(*probe.Login, *probe.TLS)) error {
				target := s.checks[0].Target
				target.Login, target.TLS = new(*target.Login), new(*target.TLS)
				change(target.Login, target.TLS)
				return probe.Check(t.Context(), target)
			}
			refused := func(says string, change func(*probe.Login, *probe.TLS)) {
				t.Helper()
				var err error
				eventually(t, "the broker answers", func() bool { err = with(change); return !errors.Is(err, probe.ErrSilent) })
				if _, atOnce := errors.AsType[probe.Permanent](err); !atOnce || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "horse") {
					t.Errorf("got %v, want it to give up at once with %q", err, says)
				}
			}
			refused("refused the credentials: check the probe's user", func(l *probe.Login, _ *probe.TLS) { l.Password = "wrong-horse" })
			refused("not trusted", func(_ *probe.Login, c *probe.TLS) { c.CA = c.Cert })
			refused("not trusted", func(_ *probe.Login, c *probe.TLS) { c.ServerName = "" })
			if name == "redis" || name == "kafka" {
				refused("refused the credentials: check the probe's cert", func(_ *probe.Login, c *probe.TLS) { c.Cert = "" })
			}
			if name != "kafka" {
				refused("refused the credentials: check the probe's user", func(l *probe.Login, _ *probe.TLS) { l.Password = "" })
			}
			if name == "rabbitmq" || name == "postgres" {
				refused("the probe's database", func(l *probe.Login, _ *probe.TLS) { l.Database = "absent" })
				eventually(t, "the broker's own database serves", func() bool { return with(func(l *probe.Login, _ *probe.TLS) { l.Database = "" }) == nil })
			}
			if name == "nats" {
				refused("refused the credentials: check the probe's cert", func(l *probe.Login, _ *probe.TLS) { *l = probe.Login{} })
				plain := s.checks[0].Target
				plain.TLS = nil
				contains(t, fmt.Sprint(probe.Check(t.Context(), plain)), "the server demands TLS")
			}
			if name == "postgres" {
				for _, method := range []string{"password", "md5"} {
					inside(t, s, name, `printf 'local all all trust\nhost all all all `+method+`\n' >"$PGDATA/pg_hba.conf"
						psql -U tests -c "set password_encryption = md5; alter user tests password 'correct-horse'; select pg_reload_conf(), pg_sleep(0.2)"`)
					refused("refused the credentials", func(l *probe.Login, _ *probe.TLS) { l.Password = "wrong-horse" })
					must(t, with(func(*probe.Login, *probe.TLS) {}))
				}
			}
			if name == "kafka" {
				refused("does not take SASL SCRAM-SHA-256", func(l *probe.Login, _ *probe.TLS) { l.SASL = "scram-sha-256" })
				scram := func(l *probe.Login, _ *probe.TLS) { l.SASL = "scram-sha-512" }
				refused("refused the credentials", scram)
				inside(t, s, name, `java -XX:TieredStopAtLevel=1 -cp '/opt/kafka/libs/*' kafka.admin.ConfigCommand --bootstrap-server kafka:9093 --alter --entity-type users --entity-name tests --add-config 'SCRAM-SHA-512=[password=correct-horse]'`)
				eventually(t, "SCRAM lets the probe in", func() bool { return with(scram) == nil })
			}
		})
	}
}

func TestARefusedLoginFailsTheStackAtOnceUnlessAStepMakesTheAccount(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, redisFile(`ports: ["127.0.0.1::6379"]`))
	const stack = `compose: [compose.yaml], ready-timeout: 30m, ready: [{probe: redis, service: redis, user: tests, password: correct-horse}]`
	p.fails(p.host(Options{}), p.spec(stack), "refused the credentials")
	p.fails(p.host(Options{}), p.spec(strings.Replace(stack, "user: tests, ", "", 1)), "refused the credentials") // a server that has no password
	p.start(p.host(Options{}), p.spec(stack+`, after-start: [{service: redis, run: [redis-cli, acl, setuser, tests, "on", ">correct-horse", "~*", "+@all"]}]`))
}

func TestAPasswordInComposeEnvOrDotEnvIsMaskedByItsName(t *testing.T) {
	t.Parallel()
	files := redisFile(`command: [sh, -c, "echo bad $A_PASSWORD $B_TOKEN $PLAIN; exit 1"], ` + anyPort)
	files[".env"] = "B_TOKEN=second-horse\nPLAIN=no-secret\n"
	p := newDockerProject(t, files)
	spec := p.spec(redisSpec + `, compose-env: {A_PASSWORD: first-horse}`)
	p.fails(p.host(Options{}), spec, "bad *** *** no-secret")
	for _, secret := range []string{"first-horse", "second-horse"} {
		contains(t, strings.Join(FileSecrets(t.Context(), p.dir, spec), " "), secret)
	}
}
