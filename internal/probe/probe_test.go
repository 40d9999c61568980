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
		{"redis", "-NOAUTH Authentication required.\r\n", ""},
		{"amqp", "\x01\x00\x00\x00\x00\x02\x01\x00\x0a\x00\x0a", ""},
		{"amqp", "AMQP\x03\x01\x00\x00", ""},
		{"nats", "INFO {}\r\n", "closes without an answer"},
		{"nats", "INFO {}\r\n-ERR 'maximum connections exceeded'\r\n", "maximum connections"},
		{"nats", "INFO {\"tls_required\":true}\r\n", ""},
		{"mqtt", "\x20\x02\x00\x03", "unavailable"},
		{"mqtt", "\x20\x02\x00\x05", ""},
		{"postgres", "E\x00\x00\x00\x13SFATAL\x00C57P03\x00\x00", "starting up"},
		{"postgres", "E\x00\x00\x00\x13SFATAL\x00C28000\x00\x00", ""},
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

func kafkaAnswers(advertised string) string {
	frame := func(body []byte) string {
		body = append([]byte("\x00\x00\x00\x01\x00\x00\x00\x00"), body...)
		return string(binary.BigEndian.AppendUint32(nil, uint32(len(body)))) + string(body)
	}
	address, _ := net.ResolveTCPAddr("tcp", advertised)
	host, _, _ := net.SplitHostPort(advertised)
	broker := append(binary.BigEndian.AppendUint16([]byte("\x00\x00\x00\x01\x00\x00\x00\x01"), uint16(len(host))), host...)
	return frame(append(binary.BigEndian.AppendUint32(broker, uint32(address.Port)), 0xff, 0xff)) + frame([]byte{0, 0})
}

func TestKafkaMustAdvertiseAPublishedAddress(t *testing.T) {
	somebodyElses := serve(t, kafkaAnswers)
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
	const (
		noClusterID, node, none = "\xff\xff", "\x00\x00\x00\x01", "\xff\xff\xff\xff"
		twoPartitions           = "\x00\x00\x00\x01\x00\x00\x00\x01t\x01\x00\x00\x00\x02"
		replicas                = "\x00\x00\x00\x01" + node + "\x00\x00\x00\x00"
		start                   = noClusterID + node + twoPartitions + "\x00\x00\x00\x00\x00\x00" + node + replicas + "\x00\x00\x00\x00\x00\x01"
	)
	want(t, checkLeaders(&kafkaReader{rest: []byte(noClusterID + none)}), "no controller", false)
	want(t, checkLeaders(&kafkaReader{rest: []byte(start + none + replicas)}), "partition 1 of t has no leader", false)
	want(t, checkLeaders(&kafkaReader{rest: []byte(start + node + replicas)}), "", false)
}

func TestTheDocsDescribeEachKind(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "stacks.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range Kinds {
		row := fmt.Sprintf("\n| `%s` | %d |", kind.Name, kind.Port)
		if row = strings.Replace(row, " 0 ", " ", 1); !strings.Contains(string(page), row) {
			t.Errorf("docs/stacks.md lacks a row that begins %q", row)
		}
	}
}
