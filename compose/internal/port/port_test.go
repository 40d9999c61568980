package port

import (
	"context"
	"net"
	"strings"
	"testing"
)

func TestAPortThatAProgramHasIsNotFree(t *testing.T) {
	listener, err := net.Listen("tcp", Loopback+":0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel() // so that it does not wait for the port's release
	for _, host := range []string{Loopback, "", "0.0.0.0"} {
		taken := TCP(host, Parse(listener.Addr().String()).Number)
		if err := taken.CheckFree(ended); err == nil || !strings.Contains(err.Error(), taken.Name()+" is taken") || !taken.Answers(t.Context()) {
			t.Errorf("on %q: got %v", host, err)
		}
	}
}

func TestWhichHostsAreThisMachine(t *testing.T) {
	for host, want := range map[string]bool{"": true, "::": true, "localhost": true, "127.0.0.2": true, "::1": true, "192.0.2.1": false, "docker": false} {
		if IsLocal(host) != want {
			t.Errorf("%q: got the opposite", host)
		}
	}
}
