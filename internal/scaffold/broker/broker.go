// Package broker holds what init knows of each kind of broker.
package broker

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/confrun/confrun/internal/scaffold/words"
)

// Broker is one kind of broker.
type Broker struct {
	Name     string
	Words    words.Set // by which tests, paths and URLs call it
	Probe    string
	Port     int
	Variable string // the usual one for its address
	Scheme   string // of its URLs
	// Bare is set if its clients usually take host:port, and no URL.
	Bare bool
	// Light is set if it starts in about a second.
	Light bool
	// Login is the user and password that clients try when they are given none.
	Login *url.Userinfo
	// CommonPort is set if other servers use Port as often, so that it tells nothing.
	CommonPort bool
	rare       bool // its ports are more likely other numbers, unless something names it
	// Emulated is set if what runs locally only imitates it. Dummies are variables that keep its clients from the real
	// one; ADDRESS in them stands for the emulator's.
	Emulated bool
	Dummies  map[string]string
	// Listeners are its other ports, or those of a look-alike. The first that a service publishes is the one to probe.
	Listeners []Listener

	images string // globs for the last part of an image's name
}

// Listener is a port on which a broker can be probed.
type Listener struct {
	Image       string // a part of the image's name; "" for any
	Port        int
	Probe, Path string
}

// All lists the brokers. Databases come late, since one beside a broker is more likely its store.
var All = []*Broker{
	{Name: "kafka", Words: words.Of("kafka confluent redpanda aiokafka kafkajs rdkafka sarama kgo"), Probe: "kafka", Port: 9092, Variable: "KAFKA_BROKERS", Scheme: "kafka", Bare: true,
		images: "kafka cp-kafka kafka-native cp-server confluent-local redpanda"},
	{Name: "rabbitmq", Words: words.Of("rabbitmq rabbit rmq amqp amqplib pyamqp pika lapin"), Probe: "amqp", Port: 5672, Variable: "AMQP_URL", Scheme: "amqp",
		Login: url.UserPassword("guest", "guest"), images: "rabbitmq rabbitmq-delay* lavinmq"},
	{Name: "nats", Words: words.Of("nats jetstream"), Light: true, Probe: "nats", Port: 4222, Variable: "NATS_URL", Scheme: "nats", images: "nats nats-streaming"},
	{Name: "redis", Words: words.Of("redis redisstream valkey aioredis ioredis jedis lettuce redigo"), Light: true, Probe: "redis", Port: 6379, Variable: "REDIS_ADDRESS", Scheme: "redis", Bare: true,
		images: "redis redis-stack* valkey valkey-bundle"},
	{Name: "mosquitto", Words: words.Of("mosquitto mqtt aiomqtt paho"), Light: true, Probe: "mqtt", Port: 1883, Variable: "MQTT_URL", Scheme: "tcp",
		images: "mosquitto eclipse-mosquitto emqx emqx-enterprise hivemq-ce vernemq"},
	{Name: "postgres", Words: words.Of("postgres postgresql postgressql pg pgx psycopg asyncpg npgsql"), Probe: "postgres", Port: 5432, Variable: "POSTGRES_URL", Scheme: "postgres",
		Login: url.UserPassword("postgres", "postgres"), images: "postgres postgresql"},
	{Name: "pulsar", Words: words.Of("pulsar"), Probe: "pulsar", Port: 6650, Variable: "PULSAR_URL", Scheme: "pulsar", images: "pulsar pulsar-all"},
	{Name: "rocketmq", Words: words.Of("rocketmq"), Probe: "rocketmq", Port: 8081, CommonPort: true, rare: true, Variable: "ROCKETMQ_ENDPOINT", Scheme: "tcp", Bare: true,
		Listeners: []Listener{{Port: 8081, Probe: "rocketmq"}, {Port: 9876, Probe: "rocketmq-namesrv"}}, images: "rocketmq"},
	{Name: "sqs", Words: words.Of("sqs sns aws localstack moto elasticmq"), Probe: "sqs", Port: 5000, CommonPort: true, Variable: "AWS_ENDPOINT_URL", Scheme: "http", Emulated: true,
		Dummies: map[string]string{"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_REGION": "us-east-1", "AWS_DEFAULT_REGION": "us-east-1",
			"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": "http://ADDRESS", "AWS_ENDPOINT_URL_SQS": "http://ADDRESS", "AWS_ENDPOINT_URL_SNS": "http://ADDRESS"},
		Listeners: []Listener{{Port: 4566, Probe: "http", Path: "/_localstack/health"}, {Port: 9324, Probe: "sqs"}}, images: "moto localstack elasticmq elasticmq-native"},
	{Name: "pubsub", Words: words.Of("gcp googlecloud gcppubsub"), Probe: "pubsub", Port: 8085, rare: true, Variable: "PUBSUB_EMULATOR_HOST", Scheme: "http", Bare: true, Emulated: true,
		Dummies:   map[string]string{"PUBSUB_EMULATOR_HOST": "ADDRESS", "PUBSUB_PROJECT_ID": "confrun", "GOOGLE_CLOUD_PROJECT": "confrun"},
		Listeners: []Listener{{Image: "pubsub", Port: 8681, Probe: "pubsub"}}, images: "*cloud-sdk *cloud-cli *pubsub-emulator"},
	{Name: "activemq", Words: words.Of("activemq artemis"), Probe: "tcp", Port: 61616, Variable: "ACTIVEMQ_URL", Scheme: "tcp",
		Listeners: []Listener{{Port: 5672, Probe: "amqp"}, {Port: 1883, Probe: "mqtt"}, {Image: "artemis", Port: 61616, Probe: "amqp"}},
		images:    "activemq activemq-classic artemis activemq-artemis*"},
	{Name: "nsq", Words: words.Of("nsq nsqd"), Probe: "tcp", Port: 4150, Variable: "NSQD_ADDRESS", Scheme: "tcp", Bare: true, images: "nsq"},
	{Name: "beanstalkd", Words: words.Of("beanstalkd beanstalk"), Probe: "tcp", Port: 11300, Variable: "BEANSTALKD_ADDRESS", Scheme: "tcp", Bare: true, images: "beanstalkd"},
	{Name: "azure", Words: words.Of("azure servicebus azureservicebus"), Probe: "tcp", Port: 5672, Variable: "SERVICEBUS_ADDRESS", Scheme: "sb", Bare: true, Emulated: true, images: "servicebus-emulator"},
	{Name: "mongodb", Words: words.Of("mongodb mongo pymongo"), Probe: "tcp", Port: 27017, Variable: "MONGODB_URL", Scheme: "mongodb", images: "mongo mongodb"},
	{Name: "mysql", Words: words.Of("mysql mariadb"), Probe: "tcp", Port: 3306, Variable: "MYSQL_ADDRESS", Scheme: "mysql", Bare: true, images: "mysql mariadb"},
	{Name: "mssql", Words: words.Of("mssql sqlserver"), Probe: "tcp", Port: 1433, Variable: "MSSQL_ADDRESS", Scheme: "sqlserver", Bare: true, images: "mssql mssql-server*"},
}

// Words are those of every broker.
var Words = func() (all words.Set) {
	for _, b := range All {
		all = append(all, b.Words...)
	}
	return all
}()

func first(is func(*Broker) bool) *Broker {
	if at := slices.IndexFunc(All, is); at >= 0 {
		return All[at]
	}
	return nil
}

// Named gives the broker of this name, or nil.
func Named(name string) *Broker { return first(func(b *Broker) bool { return b.Name == name }) }

// Called gives the broker that has this word, or nil.
func Called(word string) *Broker {
	return first(func(b *Broker) bool { return slices.Contains(b.Words, word) })
}

// NamedIn lists the brokers that a text speaks of, in its order.
func NamedIn(text string) []*Broker {
	var named []*Broker
	for _, word := range Words.Find(text) {
		if b := Called(word.Lower); !slices.Contains(named, b) {
			named = append(named, b)
		}
	}
	return named
}

// OnPort gives the broker whose usual port this is, or nil.
func OnPort(port int) *Broker {
	return first(func(b *Broker) bool {
		return b.Port == port && !b.CommonPort || b.Port != port && slices.ContainsFunc(b.Listeners, func(l Listener) bool { return l.Port == port })
	})
}

// KnownByPort reports whether a port of the broker's is enough to tell that it is used.
func (b *Broker) KnownByPort() bool { return b.Probe != "tcp" && !b.rare }

// InImage gives the broker that an image runs, or nil.
func InImage(image string) *Broker {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return first(func(b *Broker) bool {
		return slices.ContainsFunc(strings.Fields(b.images), func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
	})
}

// URL gives the URL of the broker at an address, with the login that its service's environment sets.
func (b *Broker) URL(address string, env map[string]string) string {
	switch b.Scheme {
	case "amqp":
		user := url.UserPassword(cmp.Or(env["RABBITMQ_DEFAULT_USER"], "guest"), cmp.Or(env["RABBITMQ_DEFAULT_PASS"], "guest"))
		return "amqp://" + user.String() + "@" + address + "/"
	case "postgres":
		name := cmp.Or(env["POSTGRES_USER"], "postgres")
		user := url.UserPassword(name, env["POSTGRES_PASSWORD"])
		return "postgres://" + user.String() + "@" + address + "/" + url.PathEscape(cmp.Or(env["POSTGRES_DB"], name)) + "?sslmode=disable"
	}
	return b.Scheme + "://" + address
}
