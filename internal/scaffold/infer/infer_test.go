package infer

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/confrun/confrun/internal/scaffold/lists"
)

var braces = regexp.MustCompile(`\{([^{}]*)\}`)

// expand multiplies out {a,b} as a shell does.
func expand(text string) (all []string) {
	at := braces.FindStringSubmatchIndex(text)
	if at == nil {
		return []string{text}
	}
	for choice := range strings.SplitSeq(text[at[2]:at[3]], ",") {
		all = append(all, expand(text[:at[0]]+choice+text[at[1]:])...)
	}
	return all
}

// suiteOf reads names such as "group@Name". One that ends in ! skipped itself, and one in ? failed as expected.
// One that ends in ">broker" talked to that broker.
func suiteOf(names string) Suite {
	suite := Suite{GoNames: strings.Contains(names, "Test") && !strings.Contains(names, "."), Rows: strings.Contains(names, "test_"), Settled: true}
	for _, field := range strings.Fields(names) {
		for _, text := range lists.Added(nil, expand(field)...) {
			text, needs, _ := strings.Cut(text, ">")
			name := strings.TrimRight(text, "!?")
			test := Test{Name: name, Needs: needs, Skipped: name != text, Imposed: strings.HasSuffix(text, "?")}
			if group, own, has := strings.Cut(name, "@"); has {
				test.Group, test.Name = group, own
			}
			suite.Tests = append(suite.Tests, test)
		}
	}
	return suite
}

func summary(m Matrix) (lines []string) {
	for _, c := range m.Classes {
		lines = append(lines, c.Name+": "+strings.Join(lists.Mapped(c.Behaviours, func(b Behaviour) string {
			return strings.TrimSuffix(fmt.Sprint(b.ID, "×", b.Count), "×1")
		}), " "))
	}
	for _, t := range m.Transports {
		line := fmt.Sprintln(t.Label, t.Name, t.Variants, lists.Mapped(t.Configurations, func(c Configuration) string { return c.Name + " " + c.TestName }))
		if len(t.Words) > 0 {
			line += fmt.Sprint(t.Words)
		}
		lines = append(lines, strings.Join(strings.Fields(strings.NewReplacer("[]", "", " ]", "]").Replace(line)), " "))
	}
	if m.Gaps > 0 {
		lines = append(lines, fmt.Sprint(m.Gaps, " gaps"))
	}
	return lines
}

func TestInfer(t *testing.T) {
	for name, c := range map[string]struct {
		tests string
		want  []string
		doubt string
	}{
		"nothing": {},
		"a parent for each broker": {"Test{Kafka,NATS}/{Requeue,Order} TestParse", []string{
			"requeue: requeue", "general: order", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}"}, ""},
		"a package for each broker": {"{kafka,redis}@TestSuite/{Nack,Send}", []string{
			"requeue: nack", "general: send", "kafka TestSuite/{{test}}", "redis TestSuite/{{test}}"}, ""},
		"a broker within the name": {"Test{Kafka,Redis}{Nack,Send}", []string{
			"requeue: nack", "general: send", "kafka TestKafka{{test}}", "redis TestRedis{{test}}"}, ""},
		"a broker beneath the behaviour": {"Test{Nack,Send,Order}/{kafka,memory}", []string{
			"requeue: nack", "general: send order", "kafka {{test}}/kafka", "memory {{test}}/memory"}, ""},
		"configurations and variants": {"TestKafka/{Classic,Consumer}/{Sync,Async}/{Nack,Send}", []string{
			"requeue: nack", "general: send", "kafka TestKafka/{{configuration}}/{{variant}}/{{test}} [Sync Async] [Classic Consumer]"}, ""},
		"two behaviours that could take one test": {"Acme.Redis.Reactor.{Nack,Send,SendAsync}.Run Acme.Redis.Proactor.{Nack,Send,SendAsync}Async.Run", []string{
			"requeue: nack", "general: send", `redis Acme.Redis.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}} [Reactor Proactor]`}, "Left to rest"},
		"a variant that adds a suffix": {"Acme.Redis.Reactor.When{Nacking,Sending}.Run Acme.Redis.Proactor.When{Nacking,Sending}Async.Run_async", []string{
			"requeue: when-nacking", "general: when-sending", `redis Acme.Redis.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}} [Reactor Proactor]`}, ""},
		"a class for each broker": {"acme.{Kafka,Mqtt}Test.{testRequeue,sendsInOrder}", []string{
			"requeue: requeue", "general: sends-in-order", "kafka acme.KafkaTest.{{test}}", "mqtt acme.MqttTest.{{test}}"}, ""},
		"a class for each client": {"acme.{Jedis,Lettuce}IntegrationTest.{nack,send}", []string{
			"requeue: nack", "general: send", "redis acme.{{configuration}}IntegrationTest.{{test}} [Jedis Lettuce]"}, ""},
		"a parameter for each broker": {"t.test_bus.test_{nack,send}[{redis,amqp}]", []string{
			"requeue: nack", "general: send", "redis t.test_bus.{{test}}[redis]", "amqp t.test_bus.{{test}}[amqp]"}, ""},
		"rows of a table under each broker": {"Test{Kafka,NATS}/{Nack,Send,Order}/{small,large}", []string{
			"requeue: nack×2", "general: send×2 order×2", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}"}, ""},
		"the standard classes": {"Test{Kafka,NATS}/{RequeueWithZeroDelay,RequeueWithDelay,RejectToDLQ,RejectWithoutChannels}", []string{
			"requeue: requeue-with-zero-delay", "reject: reject-to-dlq", "delay: requeue-with-delay", "no-channel: reject-without-channels",
			"kafka TestKafka/{{test}}", "nats TestNATS/{{test}}"}, ""},
		"random subtests are not named or counted": {"Test{Kafka,NATS}/{Nack,Send}/{4f2a9c01d3,0b77e1aa52}", []string{
			"requeue: nack", "general: send", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}"}, ""},
		"nor are those with random letters": {"Test{Kafka,NATS}/{Nack,Send}/{xKqPzWmRtYvBnC,aLsDkFjGhHgJfK}", []string{
			"requeue: nack", "general: send", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}"}, ""},
		"skipped and absent cells": {"Test{Kafka,NATS}/{Nack,Send,Order} TestRedis/{Nack!,Send}", []string{
			"requeue: nack", "general: send order", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}", "redis TestRedis/{{test}}", "2 gaps"}, ""},
		"a cell that is partly skipped": {"Test{Kafka,NATS}/{Nack,Send,Order/1,Order/2!}", []string{
			"requeue: nack", "general: send", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}"}, "N/A: Order"},
		"an expected failure": {"t.test_{kafka,nats}.test_{nack,send,order?}", []string{
			"requeue: nack", "general: send", "kafka t.test_kafka.{{test}}", "nats t.test_nats.{{test}}"}, "N/A: test_order"},
		"two suites that share a few names": {"queue.{Redis,Postgres}Queue.test_{a,b,c,d,e,f,g} job.Job{Redis,Postgres}Queue.test_{a,b,c,w,x,y}", []string{
			"general: a b c d e f g", "redis queue.RedisQueue.{{test}}", "postgres queue.PostgresQueue.{{test}}"}, "too few of the behaviours"},
		"a row that only skips": {"Test{Kafka,NATS}/{Nack,Send} TestRedis/{Nack,Send}!", []string{
			"requeue: nack", "general: send", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}"}, "skipped: TestRedis/*"},
		"nothing recurs":             {"TestBus/{Nack,Send}", nil, ""},
		"names that recur by chance": {"Test{Encode,Decode}/{empty,large}", nil, ""},
		"parents that name no broker": {"TestBus_{queue,fanout}/{Nack,Send}", []string{
			"requeue: nack", "general: send", "TestBus_{{configuration}}/{{test}} [queue fanout]"}, ""},
		"a table beneath tests that name no broker": {"TestBus_{queue,fanout}/{Nack,Send}/{small,medium,large}", []string{
			"requeue: nack×3", "general: send×3", "TestBus_{{configuration}}/{{test}} [queue fanout]"}, ""},
		"the suite's own groups": {"t.{kafka,nats}.{TestPublish.test_{one,two,many},TestConsume.test_{first,last,all,nack}}", []string{
			"requeue: nack", "publish: one two many", "consume: first last all", "kafka t.kafka.{{test}}", "nats t.nats.{{test}}"}, ""},
		"a nack under a name of each parent's own": {"Test{Kafka,NATS}/{Send,Order,Close} TestKafka/NackRewinds TestNATS/NackRedelivers", []string{
			"requeue: nack-rewinds nack-redelivers", "general: send order close", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}", "2 gaps"}, ""},
		"dead letters under few of the parents": {"Test{Kafka,NATS,Redis,SQS,Memory}/{Send,Order,Close} Test{Redis,SQS}/DeadLetter", []string{
			"reject: dead-letter", "general: send order close", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}", "redis TestRedis/{{test}}",
			"sqs TestSQS/{{test}}", "memory TestMemory/{{test}}", "3 gaps"}, ""},
		"a parent that shares dead letters, and few other names": {
			"Test{Redis,NATS,Memory}/{a,b,c,d} Test{Redis,SQS}/{e,f,g,DeadLetter,DeadLetterOrder,Delay} TestSQS/a", []string{
				"reject: dead-letter dead-letter-order", "delay: delay", "general: a b c d e f g", "redis TestRedis/{{test}}", "nats TestNATS/{{test}}",
				"memory TestMemory/{{test}}", "sqs TestSQS/{{test}}", "15 gaps"}, ""},
		"a broker beneath the behaviour, in a name that speaks of messaging": {"Test{Requeue,Ordering}/{kafka_pub,nats_pub}", []string{
			"requeue: requeue", "general: ordering", "kafka {{test}}/kafka_pub", "nats {{test}}/nats_pub"}, ""},
		"a table whose size differs is not counted": {"Test{Kafka,NATS}/{Nack,Send,Order/a} TestNATS/Order/b", []string{
			"requeue: nack", "general: send order", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}"}, ""},
		"modules of Rust": {"bus::it.{redis,nats}::test_{nack,send}", []string{
			"requeue: nack", "general: send", "redis bus::it.redis::{{test}}", "nats bus::it.nats::{{test}}"}, ""},
		"a parent of no broker's that has mostly other tests": {"TestBus_{queue,fanout}/{Nack,Send} TestBig/{Nack,Send,a,b,c,d,e}", []string{
			"requeue: nack", "general: send", "TestBus_{{configuration}}/{{test}} [queue fanout]"}, "to be rows: TestBig/*"},
		"a test that one variant skips": {"TestKafka/{Sync,Async}/{Nack,a,b,c} TestKafka/{Sync/Batch,Async/Batch!}", []string{
			"requeue: nack", "general: a b c", "kafka TestKafka/{{variant}}/{{test}} [Sync Async]"}, "N/A: Batch"},
		"variants that differ in most tests are configurations": {"TestKafka/{Sync,Async}/Nack TestKafka/{Sync/{a,b},Async/{a,b}!}", []string{
			"requeue: nack", "general: a b", "kafka TestKafka/{{configuration}}/{{test}} [Sync Async]", "2 gaps"}, ""},
		"a random parent beside named ones": {"TestKafka/{4f2a9c01d3,queue,topic}/{Nack,Send}", []string{
			"requeue: nack", "general: send", "kafka TestKafka/{{configuration}}/{{test}} [queue topic]"}, ""},
		"a project that is named for a broker": {"redisbus.redis.{Kafka,Nats}Test.{nack,send}", []string{
			"requeue: nack", "general: send", "kafka redisbus.redis.KafkaTest.{{test}}", "nats redisbus.redis.NatsTest.{{test}}"}, ""},
		"a broker two levels beneath the behaviour": {"TestQueue/{Nack,Send}/{kafka,nats} TestTopic/{Order,Close}/{kafka,nats}", []string{
			"requeue: nack", "general: send order close", "kafka {{test}}/kafka", "nats {{test}}/nats"}, ""},
		"a long name": {"Test{Kafka,NATS}/{WhenRejectingAMessageItShouldBeSentToTheDLQ,Send}", []string{
			"reject: rejecting-sent-dlq", "general: send", "kafka TestKafka/{{test}}", "nats TestNATS/{{test}}"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			matrix, _ := Infer(suiteOf(c.tests))
			if diff := cmp.Diff(c.want, summary(matrix)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if doubts := strings.Join(matrix.Doubts, "\n"); !strings.Contains(doubts, c.doubt) || c.doubt == "" && doubts != "" {
				t.Errorf("want the doubt %q, got %q", c.doubt, doubts)
			}
		})
	}
}

func TestAMatrixHasAtMost200Behaviours(t *testing.T) {
	const many = "test_{a,b,c,d,e,f}{a,b,c,d,e,f}{a,b,c,d,e,f}"
	for _, suite := range []Suite{suiteOf("t.{kafka,nats}." + many), watchedSuite("base#Base=t.x.TestBus." + many + ">redis")} {
		if matrix, _ := Infer(suite); len(matrix.Behaviours()) != 200 || !strings.Contains(matrix.Doubts[0], "first 200") {
			t.Errorf("got %d, and the doubts %q", len(matrix.Behaviours()), matrix.Doubts)
		}
	}
}

func TestTheLikelyRowsCanBeRunAlone(t *testing.T) {
	suite := suiteOf("Test{Encode,Decode}/{a,b,c} Test{Kafka,NATS}/{Nack,Send/4f2a9c01d3} TestParse")
	got := lists.Mapped(Parents(suite), func(tests []int) []string {
		return Patterns(lists.Mapped(tests, func(i int) string { return suite.Tests[i].Name }), true)
	})
	if diff := cmp.Diff([][]string{{"TestKafka/Nack", "TestKafka/Send"}, {"TestNATS/Nack", "TestNATS/Send"}}, got[:2]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestARowOfAReportMayHaveSkippedForWantOfItsBroker(t *testing.T) {
	suite := suiteOf("Test{Kafka,NATS}/{Nack,Send} TestRedis/{Nack,Send}!>redis")
	suite.Settled = false
	if matrix, _ := Infer(suite); len(matrix.Transports) != 3 {
		t.Errorf("got %q", summary(matrix))
	}
}
