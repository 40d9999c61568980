package probe

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// redisRefusals are the errors with which a server turns down any client's write.
var redisRefusals = []string{"-CLUSTERDOWN", "-READONLY", "-MASTERDOWN", "-NOREPLICAS", "-OOM", "-MISCONF", "-LOADING", "-BUSY"}

// refusesLogin also matches the answer of a server that has no password, which fails a client that sends one.
var refusesLogin = regexp.MustCompile(`^-(WRONGPASS|ERR .*password)`)

func redis(_ context.Context, conn net.Conn, target Target) error {
	r := redisClient{conn, bufio.NewReader(io.LimitReader(conn, maxAnswer))}
	login, command := target.Login, target.Command
	if at := slices.Index(command, "--requirepass"); login == nil && at >= 0 && at+1 < len(command) {
		login = &Login{Password: command[at+1]}
	}
	answer, err := r.call("PING")
	if err == nil && login != nil && (login.Given || strings.HasPrefix(answer, "-NOAUTH")) {
		answer, err = r.call(append(slices.DeleteFunc([]string{"AUTH", login.User}, func(word string) bool { return word == "" }), login.Password)...)
		if refusesLogin.MatchString(answer) {
			return target.refused()
		} else if err == nil {
			answer, err = r.call("PING")
		}
	}
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(answer, "+PONG"):
		return r.checkWrites(target)
	case strings.HasPrefix(answer, "-NOAUTH"):
		return target.refused()
	case strings.HasPrefix(answer, "-NOPERM"): // the account may be meant for a few commands
		return nil
	case strings.HasPrefix(answer, "-DENIED"):
		return GiveUp("Redis is in protected mode and refuses the host: start it with --protected-mode no, or set a password")
	case strings.HasPrefix(answer, "-"):
		return fmt.Errorf("it says %.100s", answer[1:])
	}
	return wrongProtocol("Redis", []byte(answer))
}

type redisClient struct {
	conn    io.Writer
	answers *bufio.Reader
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
	case slices.Contains(redisRefusals, code):
		return notServing("it says %.100s", answer[1:])
	}
	return nil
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
