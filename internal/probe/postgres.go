package probe

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"

	"github.com/xdg-go/scram"
)

// The server's requests while it authenticates.
const (
	authenticated  = "\x00\x00\x00\x00"
	wantsPassword  = "\x00\x00\x00\x03"
	wantsMD5       = "\x00\x00\x00\x05"
	wantsSCRAM     = "\x00\x00\x00\x0a"
	scramChallenge = "\x00\x00\x00\x0b"
	scramAccepted  = "\x00\x00\x00\x0c"
)

// tooManyRounds matches a challenge that would take seconds to answer.
var tooManyRounds = regexp.MustCompile(`,i=\d{7}`)

// closedDatabase matches the errors for a database that is absent, and for one that the user may not connect to.
var closedDatabase = regexp.MustCompile(`\x00C(3D000|42501)\x00`)

// postgres logs in where it can, since only then does a server tell that it is in recovery and takes no writes.
func postgres(_ context.Context, conn net.Conn, target Target) error {
	if target.TLS != nil {
		const sslRequest = "\x00\x00\x00\x08\x04\xd2\x16\x2f"
		answer, err := exchange(conn, sslRequest, 1)
		if err == nil && answer[0] != 'S' {
			err = GiveUp("the server does not offer TLS; remove the probe's keys for it")
		}
		if err == nil {
			conn, err = target.secure(conn)
		}
		if err != nil {
			return err
		}
	}
	env := target.Env // from which the official image makes an account
	login := target.loginOr(Login{User: env["POSTGRES_USER"], Password: env["POSTGRES_PASSWORD"], Database: env["POSTGRES_DB"]})
	user := cmp.Or(login.User, "postgres")
	client, _ := scram.SHA256.NewClientUnprepped("", login.Password, "") // it cannot fail
	conversation := client.WithMinIterations(1).NewConversation()
	err := postgresSend(conn, "", "\x00\x03\x00\x00user\x00"+user+"\x00database\x00"+cmp.Or(login.Database, user)+"\x00application_name\x00confrun\x00\x00")
	for err == nil {
		var kind byte
		var body string
		switch kind, body, err = postgresReceive(conn); {
		case err != nil:
		case kind == 'E' && strings.Contains(body, "C57P03\x00"):
			return errors.New("it says that the database system is starting up, recovering or shutting down")
		case kind == 'E' && strings.Contains(body, "C53300\x00"):
			return notServing("it says that it has too many clients")
		case kind == 'E' && strings.Contains(body, "\x00C28"): // the class of errors in authorisation
			return target.refused()
		case kind == 'E' && closedDatabase.MatchString(body) && login.Given && target.Login.Database != "":
			return refusal("that the probe's database exists, and that its user may connect to it")
		case kind == 'E' && closedDatabase.MatchString(body): // the tests may make it
			return unasked("the database is absent or closed to the probe", "give the probe a `user`, `password` and `database`")
		case kind == 'E':
			return notServing("it says %.200q", postgresMessage(body))
		case kind == 'S' && body == "in_hot_standby\x00on\x00" && !target.MayBeReplica:
			return notServing("it is in recovery, and takes no writes")
		case kind == 'Z':
			return cmp.Or(postgresLife(conn, target), postgresSend(conn, "X", ""))
		case kind != 'R', body == authenticated, strings.HasPrefix(body, scramAccepted):
		case login.Password == "":
			return target.refused()
		case body == wantsPassword:
			err = postgresSend(conn, "p", login.Password+"\x00")
		case strings.HasPrefix(body, wantsMD5):
			digest := func(text string) string { return fmt.Sprintf("%x", md5.Sum([]byte(text))) }
			err = postgresSend(conn, "p", "md5"+digest(digest(login.Password+user)+body[len(wantsMD5):])+"\x00")
		case strings.HasPrefix(body, wantsSCRAM):
			greeting, _ := conversation.Step("")
			err = postgresSend(conn, "p", "SCRAM-SHA-256\x00"+longString(greeting))
		case strings.HasPrefix(body, scramChallenge) && !tooManyRounds.MatchString(body):
			proof, _ := conversation.Step(body[len(scramChallenge):]) // without one, the server refuses the login
			err = postgresSend(conn, "p", proof)
		default:
			return target.cannotLogIn("the server asks for a method other than a password, MD5 or SCRAM; remove the probe's user and password")
		}
	}
	return err
}

// postgresLife asks when the server's statistics began, which is anew after a crash. Recovery can be over in
// less time than passes between two probes. A server that only resembles PostgreSQL may answer with an error.
func postgresLife(conn io.ReadWriter, target Target) error {
	if target.OnLife == nil {
		return nil
	}
	const query = "select extract(epoch from pg_postmaster_start_time()), extract(epoch from stats_reset) from pg_stat_get_archiver()\x00"
	if err := postgresSend(conn, "Q", query); err != nil {
		return err
	}
	for {
		kind, body, err := postgresReceive(conn)
		if err != nil || kind == 'Z' {
			return err
		}
		if kind == 'D' {
			target.OnLife(body)
		}
	}
}

func postgresMessage(fields string) string {
	_, message, _ := strings.Cut("\x00"+fields, "\x00M")
	message, _, _ = strings.Cut(message, "\x00")
	return message
}

func postgresSend(conn io.Writer, kind, body string) error {
	_, err := conn.Write(append(binary.BigEndian.AppendUint32([]byte(kind), uint32(4+len(body))), body...))
	return err
}

func postgresReceive(conn io.Reader) (kind byte, body string, err error) {
	head, err := read(conn, 5)
	if err != nil {
		return 0, "", err
	}
	size := binary.BigEndian.Uint32(head[1:])
	if !bytes.ContainsAny(head[:1], "RESKNZTDC") || size < 4 || size > maxAnswer {
		return 0, "", wrongProtocol("PostgreSQL", head)
	}
	content, err := read(conn, int(size)-4)
	return head[0], string(content), err
}
