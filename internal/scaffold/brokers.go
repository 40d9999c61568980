package scaffold

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

// broker is what init knows of one kind of broker.
type broker struct {
	name     string
	image    *regexp.Regexp // matches the last part of an image's name
	word     *regexp.Regexp // matches a path or a test's name, in lower case
	probe    string
	port     int
	variable string // carries the address to the tests
	// url gives that variable's value, from the address and the service's environment.
	url func(address string, env map[string]string) string
}

var brokers = []*broker{
	{"kafka", whole(`(cp-)?kafka(-native)?|cp-server|confluent-local|redpanda`), word(`kafka|redpanda`), "kafka", 9092, "KAFKA_BROKERS", scheme("")},
	{"rabbitmq", whole(`rabbitmq(-delayed-message-exchange|-delay)?|lavinmq`), word(`rabbit(mq)?|rmq|amqp`), "amqp", 5672, "AMQP_URL", amqpURL},
	{"nats", whole(`nats(-streaming)?`), word(`nats|jetstream`), "nats", 4222, "NATS_URL", scheme("nats://")},
	{"redis", whole(`redis(-stack|-stack-server)?|valkey`), word(`redis(stream)?|valkey`), "redis", 6379, "REDIS_ADDRESS", scheme("")},
	{"mosquitto", whole(`(eclipse-)?mosquitto|emqx|hivemq-ce|vernemq`), word(`mosquitto|mqtt`), "mqtt", 1883, "MQTT_URL", scheme("tcp://")},
	{"postgres", whole(`postgres(ql)?`), word(`postgres(ql)?`), "postgres", 5432, "POSTGRES_URL", postgresURL},
	{"localstack", whole(`localstack`), word(`localstack|aws|sqs|sns`), "http", 4566, "AWS_ENDPOINT_URL", scheme("http://")},
	{"pulsar", whole(`pulsar(-all)?`), word(`pulsar`), "tcp", 6650, "PULSAR_URL", scheme("pulsar://")},
	{"activemq", whole(`activemq(-classic|-artemis)?`), word(`activemq|artemis`), "tcp", 61616, "ACTIVEMQ_URL", scheme("tcp://")},
}

func whole(names string) *regexp.Regexp { return regexp.MustCompile(`^(` + names + `)$`) }
func word(names string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^a-z])(` + names + `)([^a-z]|$)`)
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

// snake turns RequeueWithDelay into requeue_with_delay.
func snake(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}${3}_${2}${4}"))
}

// brokerNamedIn gives the broker that a path or a test's name speaks of, or nil.
func brokerNamedIn(text string) *broker {
	for _, b := range brokers {
		if b.word.MatchString(snake(text)) || b.word.MatchString(strings.ToLower(text)) {
			return b
		}
	}
	return nil
}

// brokerInImage gives the broker that an image runs, or nil.
func brokerInImage(image string) *broker {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	for _, b := range brokers {
		if b.image.MatchString(name) {
			return b
		}
	}
	return nil
}

func scheme(prefix string) func(string, map[string]string) string {
	return func(address string, _ map[string]string) string { return prefix + address }
}

func amqpURL(address string, env map[string]string) string {
	user := url.UserPassword(cmp.Or(env["RABBITMQ_DEFAULT_USER"], "guest"), cmp.Or(env["RABBITMQ_DEFAULT_PASS"], "guest"))
	return "amqp://" + user.String() + "@" + address + "/"
}

func postgresURL(address string, env map[string]string) string {
	name := cmp.Or(env["POSTGRES_USER"], "postgres")
	user := url.UserPassword(name, env["POSTGRES_PASSWORD"])
	return "postgres://" + user.String() + "@" + address + "/" + url.PathEscape(cmp.Or(env["POSTGRES_DB"], name)) + "?sslmode=disable"
}
