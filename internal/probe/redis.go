package probe

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// redisTakesWrites matches the answers to the probe's write that mean ready: any that is no error, a node of a
// cluster naming the key's owner, and a Sentinel, which knows no SET.
var redisTakesWrites = regexp.MustCompile(`^($|[^-]|-MOVED |-ASK |-ERR unknown command)`)

// refusesLogin also matches the answer of a server that has no password, which fails a client that sends one.
var refusesLogin = regexp.MustCompile(`^-(WRONGPASS|ERR .*password)`)

func redis(_ context.Context, conn net.Conn, target Target) error {
	r := redisClient{conn, bufio.NewReader(io.LimitReader(conn, maxAnswer))}
	login, command := target.Login, target.Command
	if at := slices.Index(command, "--requirepass"); login == nil && at >= 0 && at+1 < len(command) {
		login = &Login{Password: command[at+1]}
	}
	answer, err := r.call("PING")
	demanded := strings.HasPrefix(answer, "-NOAUTH")
	if err == nil && login != nil && (demanded || login.Given || login.OfTests && login.User != "") {
		answer, err = r.logIn(*login)
		if refusesLogin.MatchString(answer) && (demanded || login.Given || strings.HasPrefix(answer, "-WRONGPASS")) {
			return target.refused()
		} else if err == nil {
			answer, err = r.call("PING")
		}
	}
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(answer, "+PONG"):
		return cmp.Or(r.tellLife(target), r.checkWrites(target))
	case strings.HasPrefix(answer, "-NOAUTH"):
		return target.refused()
	case strings.HasPrefix(answer, "-NOPERM"):
		return notPermitted("PING")
	case strings.HasPrefix(answer, "-DENIED"):
		return Permanent{notServing("Redis is in protected mode and refuses the host: start it with --protected-mode no, or set a password")}
	case strings.HasPrefix(answer, "-"):
		return fmt.Errorf("it says %.100s", answer[1:])
	}
	return wrongProtocol("Redis", []byte(answer))
}

type redisClient struct {
	conn    io.Writer
	answers *bufio.Reader
}

func (r redisClient) logIn(login Login) (string, error) {
	if login.User != "" {
		answer, err := r.call("AUTH", login.User, login.Password)
		if !strings.Contains(answer, "wrong number of arguments") { // before Redis 6 there are no users
			return answer, err
		}
	}
	return r.call("AUTH", login.Password)
}

func (r redisClient) tellLife(target Target) error {
	if target.OnLife == nil {
		return nil
	}
	server, err := r.call("INFO", "server")
	if id := redisField(server, "run_id"); id != "" {
		target.OnLife(id)
	}
	return err
}

// checkWrites sets a key only if it exists, which it does not. That meets each of the server's own
// reasons to refuse a write, and changes nothing.
func (r redisClient) checkWrites(target Target) error {
	answer, err := r.call("SET", "confrun:probe", "", "XX")
	if err != nil {
		return err
	}
	// A Sentinel, a proxy or a server that is no cluster answers with an error, which has none of these fields.
	cluster, err := r.call("CLUSTER", "INFO")
	if err != nil {
		return err
	}
	code, _, _ := strings.Cut(answer, " ")
	switch slots, state := redisField(cluster, "cluster_slots_assigned"), redisField(cluster, "cluster_state"); {
	case slots == "0", state == "ok" && slots != "16384":
		return NotServing{error: fmt.Errorf("its cluster has %s of 16384 slots assigned, and says CLUSTERDOWN for the others", slots), Unformed: true}
	case state == "fail":
		return notServing("it says CLUSTERDOWN, with %s of 16384 slots served", redisField(cluster, "cluster_slots_ok"))
	case code == "-READONLY" && target.MayBeReplica:
		replication, err := r.call("INFO", "replication")
		if redisField(replication, "master_link_status") == "down" {
			return notServing("it is a replica that has no link to its primary")
		}
		return err
	case code == "-NOPERM":
		return notPermitted("write the key confrun:probe")
	case redisTakesWrites.MatchString(answer):
		return nil
	}
	return notServing("it says %.100s", answer[1:])
}

// call gives the content of a bulk answer, and the first line of any other.
func (r redisClient) call(words ...string) (string, error) {
	request := fmt.Appendf(nil, "*%d\r\n", len(words))
	for _, word := range words {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(word), word)
	}
	if _, err := r.conn.Write(request); err != nil {
		return "", err
	}
	line, err := r.answers.ReadString('\n')
	line = strings.TrimSpace(line)
	digits, isBulk := strings.CutPrefix(line, "$")
	size, _ := strconv.Atoi(digits)
	if err != nil || !isBulk || size < 0 || size > maxAnswer {
		return line, err
	}
	content, err := read(r.answers, size+len("\r\n"))
	return string(content), err
}

func redisField(info, name string) string {
	for line := range strings.Lines(info) {
		if value, found := strings.CutPrefix(line, name+":"); found {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
