package probe

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/xdg-go/scram"

	"github.com/confrun/confrun/internal/dev/testenv"
)

// The real brokers are probed in package compose. These stand-ins give the answers that a real one
// gives only for a moment, or only with settings that the local images lack.

// serve answers each connection with what answer gives for the server's own address.
func serve(t *testing.T, answer func(address string) string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	address := listener.Addr().String()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_, _ = io.WriteString(conn, answer(address))
				_ = conn.(*net.TCPConn).CloseWrite()
				_, _ = io.Copy(io.Discard, conn)
			}()
		}
	}()
	return address
}

func want(t *testing.T, err error, says string, wantPermanent bool) {
	t.Helper()
	_, permanent := errors.AsType[Permanent](err)
	if (err == nil) != (says == "") || !strings.Contains(fmt.Sprint(err), says) || permanent != wantPermanent {
		t.Errorf("got %v (permanent: %t), want %q", err, permanent, says)
	}
}

func TestAnswers(t *testing.T) {
	for _, test := range []struct{ kind, answer, says string }{
		{"redis", "-LOADING Redis is loading the dataset in memory\r\n", "it says LOADING"},
		{"redis", "-NOAUTH Authentication required.\r\n", "does not let the probe in"},
		{"amqp", "\x01\x00\x00\x00\x00\x02\x01\x00\x0a\x00\x0a", "does not let the probe in"},
		{"amqp", "AMQP\x03\x01\x00\x00", ""},
		{"nats", "INFO {}\r\n", "closes without an answer"},
		{"nats", "INFO {}\r\n-ERR 'maximum connections exceeded'\r\n", "maximum connections"},
		{"nats", "INFO {\"tls_required\":true}\r\n", "demands TLS"},
		{"mqtt", "\x20\x02\x00\x03", "unavailable"},
		{"mqtt", "\x20\x02\x00\x05", "does not let the probe in"},
		{"mqtt", "\x20\x02\x00\x00", ""},
		{"mqtt", "\x20\x02\x00\x01", "refuses MQTT 3.1.1"},
		{"mqtt", "\x20\x02\x00\x02", "identifier"},
		{"mqtt", "\x20\x02\x00\x97", "code 151"},
		{"redis", "+PONG\r\n$-1\r\n-ERR no cluster\r\n", ""},
		{"redis", "+PONG\r\n-ERR unknown command 'SET'\r\n-ERR unknown command\r\n", ""},
		{"redis", "+PONG\r\n-NEWERROR of a later version\r\n-ERR no cluster\r\n", "it says NEWERROR"},
		{"redis", "+PONG\r\n-NOPERM no\r\n-NOPERM no\r\n", "may not write"},
		{"nats", "INFO {\"jetstream\":true,\"cluster\":\"c\"}\r\nPONG\r\nMSG a 1 2\r\n{}\r\n", ""},
		{"nats", "INFO {\"jetstream\":true,\"cluster\":\"c\"}\r\nPONG\r\nMSG a 1 2\r\n{\"error\":{\"err_code\":10023}}\r\n", "10023"},
		{"nats", "INFO {\"jetstream\":true,\"cluster\":\"c\"}\r\nPONG\r\n-ERR 'Permissions Violation'\r\n", "may not ask JetStream"},
		{"pulsar", longString(longString("\x08\x13")), "it says"},
		{"postgres", "E\x00\x00\x00\x17C53100\x00Mdisk full\x00\x00", "disk full"},
		{"postgres", "E\x00\x00\x00\x13SFATAL\x00C3D000\x00\x00", "the database is absent"},
		{"postgres", "E\x00\x00\x00\x13SFATAL\x00C57P03\x00\x00", "starting up"},
		{"postgres", "E\x00\x00\x00\x13SFATAL\x00C28000\x00\x00", "does not let the probe in"},
	} {
		want(t, Check(t.Context(), Target{Kind: test.kind, Address: serve(t, func(string) string { return test.answer })}), test.says, false)
	}
}

func TestAPortThatOnlyAcceptsOrSpeaksSomethingElseIsNotReady(t *testing.T) {
	closes := serve(t, func(string) string { return "" })
	other := serve(t, func(string) string { return "SSH-2.0-something\r\n" })
	for _, kind := range []string{"kafka", "amqp", "redis", "nats", "mqtt", "postgres"} {
		want(t, Check(t.Context(), Target{Kind: kind, Address: closes}), "closes without an answer", false)
		want(t, Check(t.Context(), Target{Kind: kind, Address: other}), `the answer "SSH-`, false)
	}
}

func TestHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RequestURI() != "/healthz?full=1" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	target := Target{Kind: "http", Address: server.Listener.Addr().String()}
	want(t, Check(t.Context(), target), "GET / gave 503", false)
	target.Path = "/healthz?full=1"
	want(t, Check(t.Context(), target), "", false)
}

func TestLocalStackIsReadyOnceItsScriptsHaveEnded(t *testing.T) {
	for stage, says := range map[string]string{
		`{"completed": false, "scripts": [{"name": "a.sh", "state": "RUNNING"}]}`:   "still running",
		`{"completed": true, "scripts": [{"name": "a.sh", "state": "ERROR"}]}`:      "script a.sh failed",
		`{"completed": true, "scripts": [{"name": "a.sh", "state": "SUCCESSFUL"}]}`: "",
		`<Error>another emulator has no such bucket</Error>`:                        "",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/_localstack/init/ready" {
				_, _ = io.WriteString(w, stage)
			} else {
				_, _ = io.WriteString(w, "{}")
			}
		}))
		for _, kind := range []string{"sqs", "http"} {
			target := Target{Kind: kind, Address: server.Listener.Addr().String(), Path: "/_localstack/health"}
			want(t, Check(t.Context(), target), says, strings.Contains(says, "failed"))
		}
		server.Close()
	}
}

func TestRecognise(t *testing.T) {
	for _, test := range []struct {
		image, command string
		ports          []int
		want           string
	}{
		{"mirror.example:5000/library/redis:7@sha256:1", "", []int{6379}, "[{redis  6379 true}]"},
		{"own", "sh -c /usr/bin/redis-server --port 7000", []int{7000}, "[{redis  7000 true}]"},
		{"own", "", []int{5672, 15672}, "[{amqp  5672 false}]"},
		{"confluentinc/cp-kafka:7", "", []int{29092}, "[{kafka  29092 true}]"},
		{"provectuslabs/kafka-ui", "", []int{8080}, "[]"},
		{"confluentinc/cp-schema-registry", "", []int{8081}, "[]"},
		{"redis", "", nil, "[]"},
	} {
		if got := fmt.Sprint(Recognise(test.image, strings.Fields(test.command), test.ports)); got != test.want {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

// kafkaAnswers gives the answers of a sound Kafka with one broker, after any changes to its metadata.
func kafkaAnswers(advertised string, changes ...func(*kmsg.MetadataResponse)) (answers string) {
	address, _ := net.ResolveTCPAddr("tcp", advertised)
	host, _, _ := net.SplitHostPort(advertised)
	metadata := &kmsg.MetadataResponse{
		Version: 4, Brokers: []kmsg.MetadataResponseBroker{{Host: host, Port: int32(address.Port)}},
		Topics: []kmsg.MetadataResponseTopic{{Topic: new("t"), Partitions: []kmsg.MetadataResponseTopicPartition{{}, {Partition: 1}}}},
	}
	for _, change := range changes {
		change(metadata)
	}
	for _, response := range []kmsg.Response{metadata, &kmsg.FindCoordinatorResponse{Version: 1}} {
		answers += longString("\x00\x00\x00\x01" + string(response.AppendTo(nil)))
	}
	return answers
}

func TestKafkaMustAdvertiseAPublishedAddress(t *testing.T) {
	somebodyElses := serve(t, func(own string) string { return kafkaAnswers(own) })
	byName := serve(t, func(own string) string { return kafkaAnswers(strings.Replace(own, "127.0.0.1", "localhost", 1)) })
	wrong := serve(t, func(string) string { return kafkaAnswers(somebodyElses) })

	want(t, Check(t.Context(), Target{Kind: "kafka", Address: byName, Published: []string{byName}}), "", false)
	want(t, Check(t.Context(), Target{Kind: "kafka", Address: wrong, Published: []string{wrong}}), "Kafka advertises "+somebodyElses, true)
	// A cluster that is already running is reached through a bootstrap address.
	want(t, Check(t.Context(), Target{Kind: "kafka", Address: wrong}), "", false)
}

func TestSizesInAnAnswerAreNotTrusted(t *testing.T) {
	for _, test := range []struct{ kind, answer, says string }{
		{"postgres", "E\xff\xff\xff\xff", "is not PostgreSQL"},
		{"postgres", "R\x00\x00\x00\x00", "is not PostgreSQL"},
		{"kafka", "\x7f\xff\xff\xff\x00\x00\x00\x01", "is not Kafka"},
		{"kafka", "\x00\x00\x00\x0c\x00\x00\x00\x01\x00\x00\x00\x00\x7f\xff\xff\xff", "cut short"},
	} {
		want(t, Check(t.Context(), Target{Kind: test.kind, Address: serve(t, func(string) string { return test.answer })}), test.says, false)
	}
}

// A real cluster says these only while it elects or loses nodes.
func TestKafkaNeedsAControllerAndLeaders(t *testing.T) {
	for says, change := range map[string]func(*kmsg.MetadataResponse){
		"":                               func(*kmsg.MetadataResponse) {},
		"no broker yet":                  func(m *kmsg.MetadataResponse) { m.Brokers = nil },
		"no controller":                  func(m *kmsg.MetadataResponse) { m.ControllerID = -1 },
		"partition 1 of t has no leader": func(m *kmsg.MetadataResponse) { m.Topics[0].Partitions[1].Leader = -1 },
	} {
		address := serve(t, func(own string) string { return kafkaAnswers(own, change) })
		want(t, Check(t.Context(), Target{Kind: "kafka", Address: address}), says, false)
	}
}

// Only a probe that has logged in learns that the server is a standby.
func TestPostgresLogsInWithSCRAM(t *testing.T) {
	for _, test := range []struct {
		password string
		rounds   int
		says     string
	}{{"right", 4096, "in recovery"}, {"right", 1, "in recovery"}, {"wrong", 4096, "does not let the probe in"}, {"right", 1_000_000, "cannot log in"}} {
		account, _ := scram.SHA256.NewClientUnprepped("", "right", "")
		stored, _ := account.GetStoredCredentialsWithError(scram.KeyFactors{Salt: "salt", Iters: test.rounds})
		server, _ := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return stored, nil })
		ours, theirs := net.Pipe()
		go func() {
			defer theirs.Close()
			receive := func(typeBytes int) string {
				head, _ := read(theirs, typeBytes+4)
				body, _ := read(theirs, max(0, int(binary.BigEndian.Uint32(head[typeBytes:]))-4))
				return string(body)
			}
			conversation := server.NewConversation()
			receive(0)
			_ = postgresSend(theirs, "R", wantsSCRAM)
			_, greeting, _ := strings.Cut(receive(1), "n,,")
			challenge, _ := conversation.Step("n,," + greeting)
			_ = postgresSend(theirs, "R", scramChallenge+challenge)
			if _, err := conversation.Step(receive(1)); err != nil {
				_ = postgresSend(theirs, "E", "SFATAL\x00C28P01\x00")
				return
			}
			_ = postgresSend(theirs, "S", "in_hot_standby\x00on\x00")
		}()
		want(t, postgres(t.Context(), ours, Target{Login: &Login{Password: test.password}}), test.says, false)
		ours.Close()
	}
}

func TestTheDocsDescribeEachKind(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "stacks.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range kinds {
		row := fmt.Sprintf("\n| `%s` | %d |", kind.Name, kind.Port)
		if row = strings.Replace(row, " 0 ", " ", 1); !strings.Contains(string(page), row) {
			t.Errorf("docs/stacks.md lacks a row that begins %q", row)
		}
	}
}
