package probe

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"
)

const (
	// leaderTimeout bounds the wait for JetStream, where only the meta leader answers.
	leaderTimeout        = 1500 * time.Millisecond
	jetStreamUnavailable = 10008
	// An account without JetStream is told so by a server that serves it all the same.
	notForThisAccount = 10039
)

func nats(_ context.Context, conn net.Conn, target Target) error {
	lines := bufio.NewReader(io.LimitReader(conn, maxAnswer))
	line, err := lines.ReadString('\n')
	if err != nil {
		return err
	}
	var info struct {
		TLS       bool   `json:"tls_required"`
		MayTLS    bool   `json:"tls_available"`
		Auth      bool   `json:"auth_required"`
		JetStream bool   `json:"jetstream"`
		Cluster   string `json:"cluster"`
		ID        string `json:"server_id"`
	}
	if text, isInfo := strings.CutPrefix(line, "INFO "); !isInfo || json.Unmarshal([]byte(text), &info) != nil {
		return wrongProtocol("NATS", []byte(line))
	}
	switch offered := info.TLS || info.MayTLS; {
	case target.TLS != nil && !offered:
		return GiveUp("the server does not offer TLS; remove the probe's keys for it")
	case info.TLS && target.TLS == nil:
		return target.cannotLogIn("the server demands TLS; give the probe `ca` or `tls: true`")
	case info.Auth && target.Login == nil && target.TLS == nil:
		return target.refused()
	case target.TLS != nil:
		if conn, err = target.secure(conn); err != nil {
			return err
		}
		lines = bufio.NewReader(io.LimitReader(conn, maxAnswer))
	}
	hello := map[string]any{"verbose": false, "name": "confrun"}
	if login := target.Login; login != nil && (login.User == "" || login.Password == "") {
		hello["auth_token"] = login.User + login.Password
	} else if login != nil {
		hello["user"], hello["pass"] = login.User, login.Password
	}
	text, _ := json.Marshal(hello)
	if _, err := fmt.Fprintf(conn, "CONNECT %s\r\nPING\r\n", text); err != nil {
		return err
	}
	switch line, err = natsAnswer(lines); {
	case err != nil:
		return err
	case strings.Contains(line, "Authorization Violation"):
		return target.refused()
	case line != "PONG":
		return fmt.Errorf("it says %.100s", line)
	}
	if target.OnLife != nil { // a server whose disk is full turns JetStream off, and lives on
		target.OnLife(fmt.Sprint(info.ID, info.JetStream))
	}
	if info.JetStream && info.Cluster != "" {
		return checkMetaLeader(conn, lines)
	}
	return nil
}

func checkMetaLeader(conn net.Conn, lines *bufio.Reader) error {
	if _, err := fmt.Fprintf(conn, "SUB _INBOX.%[1]s 1\r\nPUB $JS.API.INFO _INBOX.%[1]s 0\r\n\r\n", rand.Text()); err != nil {
		return err
	}
	_ = conn.SetReadDeadline(time.Now().Add(leaderTimeout))
	line, err := natsAnswer(lines)
	if strings.HasPrefix(line, "MSG ") {
		line, err = lines.ReadString('\n')
	}
	var answer struct {
		Error struct {
			Code int `json:"err_code"`
		}
	}
	isJSON := json.Unmarshal([]byte(line), &answer) == nil
	switch code := answer.Error.Code; {
	case errors.Is(err, os.ErrDeadlineExceeded), code == jetStreamUnavailable:
		return notServing("its JetStream cluster has no meta leader")
	case err != nil:
		return err
	case isJSON && (code == 0 || code == notForThisAccount):
		return nil
	case strings.Contains(line, "Permissions Violation"):
		return notPermitted("ask JetStream")
	}
	return notServing("JetStream says %.200s", line)
}

// natsAnswer passes over what a server sends unasked.
func natsAnswer(lines *bufio.Reader) (string, error) {
	for {
		line, err := lines.ReadString('\n')
		if line = strings.TrimSpace(line); err != nil || line != "PING" && !strings.HasPrefix(line, "INFO ") {
			return line, err
		}
	}
}
