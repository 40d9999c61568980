package probe

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Guess is a probe that a service seems to take.
type Guess struct {
	Kind, Path string
	Port       int
	ByName     bool // its image or command names the broker; otherwise only the port suggests it
}

// known lists the brokers that can be recognised.
var known = []struct {
	Guess
	names      *regexp.Regexp // of an image or a program
	commonPort bool           // all kinds of servers use it
}{
	{Guess{Kind: "kafka", Port: 9092}, whole(`(cp-)?kafka(-native)?|cp-server|confluent-local|redpanda|kafka-server-start(\.sh)?`), false},
	{Guess{Kind: "amqp", Port: 5672}, whole(`rabbitmq(-server)?|lavinmq`), false},
	{Guess{Kind: "redis", Port: 6379}, whole(`(redis|valkey)(-stack)?(-server)?`), false},
	{Guess{Kind: "nats", Port: 4222}, whole(`nats(-server|-streaming)?`), false},
	{Guess{Kind: "mqtt", Port: 1883}, whole(`(eclipse-)?mosquitto|emqx|hivemq-ce|vernemq`), false},
	{Guess{Kind: "postgres", Port: 5432}, whole(`postgres(ql)?`), false},
	{Guess{Kind: "pulsar", Port: 6650}, whole(`pulsar(-all)?`), false},
	{Guess{Kind: "rocketmq", Port: 8081}, whole(`mqproxy`), true},
	{Guess{Kind: "rocketmq-namesrv", Port: 9876}, whole(`mqnamesrv`), true},
	{Guess{Kind: "sqs", Port: 5000}, whole(`moto(_server)?`), true},
	{Guess{Kind: "sqs", Port: 9324}, whole(`elasticmq(-native)?`), false},
	{Guess{Kind: "http", Port: 4566, Path: localStackPaths + "health"}, whole(`localstack(-pro)?`), false},
	{Guess{Kind: "pubsub", Port: 8085}, whole(`pubsub(-emulator)?`), true},
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }

// UsualPort gives the port of the broker that a program or an image is known as, or 0.
func UsualPort(name string) int {
	for _, broker := range known {
		if broker.names.MatchString(name) {
			return broker.Port
		}
	}
	return 0
}

// Recognise guesses which brokers a service runs, from its image, its command, and those of its own ports that
// the host can reach.
func Recognise(image string, command []string, ports []int) (guesses []Guess) {
	repository, _, _ := strings.Cut(path.Base(strings.Split(image, "@")[0]), ":")
	names := []string{repository}
	for word := range strings.FieldsSeq(strings.Join(command, " ")) {
		names = append(names, path.Base(word))
	}
	var onOtherPort []Guess
	for _, broker := range known {
		guess := broker.Guess
		guess.ByName = slices.ContainsFunc(names, broker.names.MatchString)
		if slices.Contains(ports, guess.Port) && (guess.ByName || !broker.commonPort) {
			guesses = append(guesses, guess)
		} else if guess.ByName && len(ports) == 1 {
			guess.Port = ports[0]
			onOtherPort = append(onOtherPort, guess)
		}
	}
	if guesses == nil && len(onOtherPort) == 1 {
		return onOtherPort
	}
	return guesses
}
