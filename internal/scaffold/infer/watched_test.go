package infer

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

// watchedSuite is suiteOf, with Redis and NATS watched. A name may start with "file#Class=" for where it is defined.
// Its own file is what stands before its class.
func watchedSuite(names string) Suite {
	suite := suiteOf(names)
	suite.Watched = []string{"redis", "nats"}
	lines := map[string]int{}
	for i := range suite.Tests {
		test := &suite.Tests[i]
		if origin, name, isShared := strings.Cut(test.Name, "="); isShared {
			test.Name = name
			test.Defined.File, test.Defined.Class, _ = strings.Cut(origin, "#")
			written := origin + Leaf(name, false)
			if lines[written] == 0 {
				lines[written] = len(lines) + 1
			}
			test.Defined.Line = lines[written]
		}
		if parts := strings.Split(test.Name, "."); len(parts) > 2 {
			test.File = strings.Join(parts[:len(parts)-2], "/")
		}
	}
	return suite
}

func TestAWatchedRunDecides(t *testing.T) {
	const both = "base/a#BaseSend=t.redis.x.TestSend.test_{one,two}>redis base/a#BaseSend=t.nats.x.TestSend.test_{one,two}>nats "
	bothRows := []string{"send: one two", "redis t.redis.x.TestSend.{{test}}", "nats t.nats.x.TestSend.{{test}}"}
	for name, c := range map[string]struct {
		tests  string
		want   []string
		others int
	}{
		"the set that talks wins, however small": {
			"Test{Redis,NATS,Memory}Codec/{a,b,c,d,e} TestRedis/{Send,Order}>redis TestNATS/{Send,Order}>nats TestSchema{Kafka,Pulsar,SQS}/{v,w,x,y,z}",
			[]string{"general: send order", "redis TestRedis/{{test}}", "nats TestNATS/{{test}}"}, 1},
		"a backend in memory is a row, and a mocked broker is not": {
			"TestRedis/{Nack,Send}>redis Test{Memory,Kafka}/{Nack,Send}",
			[]string{"requeue: nack", "general: send", "redis TestRedis/{{test}}", "memory TestMemory/{{test}}"}, 0},
		"mocked tests of a broker that was up": {"Test{Redis,NATS}/{Nack,Send}", nil, 0},
		"a real test and its mocked twin":      {"TestRedis/{Nack,Send}>redis TestRedisMock/{Nack,Send}", nil, 1},
		"other tests talk to the brokers":      {"Test{Memory,SQLite}/{Nack,Send} TestLock/{a,b}>redis", nil, 2},
		"a row is named for its broker": {"TestJedis/{Nack,Send}>redis TestStream/{Nack,Send}>nats",
			[]string{"requeue: nack", "general: send", "redis TestJedis/{{test}}", "nats TestStream/{{test}}"}, 0},
		"or for a protocol that many brokers serve": {"TestMQTT/{Nack,Send}>mosquitto TestAMQP/{Nack,Send}>rabbitmq",
			[]string{"requeue: nack", "general: send", "mqtt TestMQTT/{{test}}", "rabbitmq TestAMQP/{{test}}"}, 0},
		"a base class":              {both, bothRows, 0},
		"a class that mostly mocks": {both + "base/a#Local=t.{redis,nats}.y.TestLocal.test_{a,b} base/a#Local=t.redis.y.TestLocal.test_c>redis", bothRows, 0},
		"a second use of one class of several": {
			"base/a#BaseSend=t.redis.claim.TestClaim.test_{one,two}>redis " + both + "base/a#Ack=t.redis.y.TestAck.test_c>redis base/a#Ack=t.nats.y.TestAck.test_c>nats",
			[]string{"send: one two", "ack: c", "redis t.redis.{{test}}", "nats t.nats.{{test}}"}, 0},
		"a second use of every class": {
			"base/a#Send=t.redis.x.Test{List,Stream}.test_{one,two}>redis",
			[]string{"send: one two", "redis [List t.redis.x.TestList.{{test}} Stream t.redis.x.TestStream.{{test}}]"}, 0},
		"classes that follow no rule, and one that a broker lacks": {
			"base#Send=t.x.test_RedisSend.test_one>redis base#Ack=t.x.test_RedisAck.test_two>redis base#Order=t.x.test_RedisOrder.test_three>redis " +
				"base#Send=t.y.test_NatsSend.test_one>nats base#Ack=t.y.test_NatsAcking.test_two>nats",
			[]string{"send: one", "ack: two", "order: three", "redis t.x.test_Redis{{test}}", "nats t.y.test_Nats{{test}} map[two:Acking.test_two]", "1 gaps"}, 0},
		"an empty cell's name would take a mocked test": {
			both + "base/a#Ack=t.redis.x.TestAck.test_c>redis base/a#Ack=t.nats.x.TestAck.test_c base/a#Order=t.redis.x.TestOrder.test_d>redis base/a#Order=t.nats.x.TestOrder.test_d>nats",
			[]string{"send: one two", "order: d", "redis t.redis.x.{{test}}", "nats t.nats.x.{{test}}"}, 0},
		"a row with one class of several": {
			both + "base/a#Ack=t.redis.y.TestAck.test_c>redis",
			[]string{"send: one two", "ack: c", "redis t.redis.{{test}}", "nats t.nats.{{test}}", "1 gaps"}, 0},
		"a parameter that most tests have, and one that a value skips": {
			"base/a#Send=t.redis.x.TestSend.test_{one[v2],one[v3],two[v2]!,two[v3],size[{v2,v3}-{small,large}],plain}>redis",
			[]string{"send: one two size", "redis [v2 t.redis.x.TestSend.{{test}}[v2*] v3 t.redis.x.TestSend.{{test}}[v3*]]", "1 gaps"}, 0},
		"a parameter that names the broker": {
			"base/a#Send=t.x.TestSend.test_{one,two}[{redis]>redis,nats]>nats,memory],kafka]}",
			[]string{"send: one two", "redis t.x.TestSend.{{test}}[redis]", "nats t.x.TestSend.{{test}}[nats]", "memory t.x.TestSend.{{test}}[memory]"}, 0},
		"parameters that a pattern could not tell apart": {
			"base/a#Send=t.redis.x.TestSend.test_{one[{v2,v20}],two[{v2,v20}-a]}>redis",
			[]string{"send: one two", "redis t.redis.x.TestSend.{{test}}"}, 0},
		"a test that every row skips": {both + "base/a#BaseSend=t.{redis,nats}.x.TestSend.test_never!", bothRows, 0},
		"a parent that only skips":    {both + "base/a#BaseSend=t.memory.x.TestSend.test_{one,two}!", bothRows, 0},
		"parameters with no ids of their own": {
			"base/a#Send=t.redis.x.TestSend.test_{one,two}[{None,plain}]>redis base/a#Send=t.nats.x.TestSend.test_{one,two}[{plain,connection1}]>nats", bothRows, 0},
		"a parameter of few of the tests": {
			"base/a#Send=t.redis.x.TestSend.test_{one[a],one[b],two[a],two[b],three,four}>redis",
			[]string{"send: one two three four", "redis t.redis.x.TestSend.{{test}}"}, 0},
		"two clients of one broker": {
			"base/a#Send=t.{redis,cluster}.x.TestSend.test_{one,two}>redis",
			[]string{"send: one two", "redis t.redis.x.TestSend.{{test}}", "redis-cluster t.cluster.x.TestSend.{{test}}"}, 0},
		"a shared file that one parent runs":            {"kit/suite=t.x.Bus.{sends,nacks}>redis", []string{"requeue: nacks", "general: sends", "redis t.x.Bus.{{test}}"}, 0},
		"a base class that only its neighbour inherits": {"t/x#Base=t.x.TestBus.test_{one,two}>redis", nil, 1},
		"suites for different things in one folder":     {both + "base/b#Store=t.db.x.TestStore.test_save>postgres", bothRows, 1},
	} {
		t.Run(name, func(t *testing.T) {
			matrix, others := Infer(watchedSuite(c.tests))
			if diff := cmp.Diff(c.want, summary(matrix)); diff != "" || len(others) != c.others {
				t.Errorf("the other candidates are %q (-want +got):\n%s", lists.Mapped(others, summary), diff)
			}
		})
	}
}

func TestTestsThatStartTheirOwnBrokerAreNotMocked(t *testing.T) {
	suite := watchedSuite("TestRedis/{Nack,Send}>redis TestNATS/{Nack,Send}")
	suite.Tests[2].SelfServed = true
	if matrix, _ := Infer(suite); len(matrix.Transports) != 2 {
		t.Errorf("got %q", summary(matrix))
	}
}

func TestAHelperThatDeclaresAnyTestIsNoSuite(t *testing.T) {
	suite := watchedSuite("kit=t.x.Bus.{sends,nacks}>redis")
	suite.Tests[1].Defined.Line = suite.Tests[0].Defined.Line
	if matrix, _ := Infer(suite); matrix.Origin == Shared {
		t.Errorf("got %q", summary(matrix))
	}
}

func TestTheUserChoosesTheSuite(t *testing.T) {
	for spelled, want := range map[string][]string{
		"Save Load":       {"general: save load", "memory TestStoreMemory/{{test}}", "sqlite TestStoreSQLite/{{test}}"},
		"Take Free Renew": {"general: take free renew", "redis TestLock/{{test}}"},
		"Save Load Take Free Renew Hold Wait Drop Steal Watch Expire": {"general: take free renew hold wait drop steal watch expire", "redis TestLock/{{test}}"},
		"Absent": nil,
	} {
		suite := watchedSuite("TestRedis/{Nack,Send}>redis TestNATS/{Nack,Send}>nats TestStore{Memory,SQLite}/{Save,Load} TestLock/{Take,Free,Renew,Hold,Wait,Drop,Steal,Watch,Expire}>redis")
		suite.Spells = func(name string) bool { return slices.Contains(strings.Fields(spelled), name) }
		matrix, _ := Infer(suite)
		if diff := cmp.Diff(want, summary(matrix)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", spelled, diff)
		}
	}
}

func TestAChosenSuiteMaySpanFolders(t *testing.T) {
	suite := watchedSuite("base/a#Send=t.x.TestSend.test_one>redis base/more/b#Ack=t.x.TestAck.test_two>redis")
	suite.Spells, suite.Tests[0].Chosen, suite.Tests[1].Chosen = func(string) bool { return false }, true, true
	if matrix, _ := Infer(suite); len(matrix.Behaviours()) != 2 {
		t.Errorf("got %q", summary(matrix))
	}
}
