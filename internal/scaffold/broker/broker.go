// Package broker holds what init knows of each kind of broker.
package broker

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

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
	// Login is the user and password that clients try when they are given none.
	Login *url.Userinfo
	// Path is what the http probe asks for.
	Path string

	images string // an expression for the last part of an image's name
}

// All lists the brokers. Databases come late, since one beside a broker is more likely its store.
var All = []*Broker{
	{Name: "kafka", Words: words.Of("kafka redpanda aiokafka kafkajs rdkafka sarama kgo"), Probe: "kafka", Port: 9092, Variable: "KAFKA_BROKERS", Scheme: "kafka", Bare: true,
		images: `(cp-)?kafka(-native)?|cp-server|confluent-local|redpanda`},
	{Name: "rabbitmq", Words: words.Of("rabbitmq rabbit rmq amqp amqplib pyamqp pika lapin"), Probe: "amqp", Port: 5672, Variable: "AMQP_URL", Scheme: "amqp",
		Login: url.UserPassword("guest", "guest"), images: `rabbitmq(-delayed-message-exchange|-delay)?|lavinmq`},
	{Name: "nats", Words: words.Of("nats jetstream"), Probe: "nats", Port: 4222, Variable: "NATS_URL", Scheme: "nats", images: `nats(-streaming)?`},
	{Name: "redis", Words: words.Of("redis redisstream valkey aioredis ioredis jedis lettuce redigo"), Probe: "redis", Port: 6379, Variable: "REDIS_ADDRESS", Scheme: "redis", Bare: true,
		images: `redis(-stack|-stack-server)?|valkey`},
	{Name: "mosquitto", Words: words.Of("mosquitto mqtt aiomqtt paho"), Probe: "mqtt", Port: 1883, Variable: "MQTT_URL", Scheme: "tcp",
		images: `(eclipse-)?mosquitto|emqx|hivemq-ce|vernemq`},
	{Name: "postgres", Words: words.Of("postgres postgresql postgressql pg pgx psycopg asyncpg npgsql"), Probe: "postgres", Port: 5432, Variable: "POSTGRES_URL", Scheme: "postgres",
		Login: url.UserPassword("postgres", "postgres"), images: `postgres(ql)?`},
	{Name: "localstack", Words: words.Of("localstack aws sqs sns"), Probe: "http", Port: 4566, Variable: "AWS_ENDPOINT_URL", Scheme: "http",
		Path: "/_localstack/health", images: `localstack`},
	{Name: "pulsar", Words: words.Of("pulsar"), Probe: "tcp", Port: 6650, Variable: "PULSAR_URL", Scheme: "pulsar", images: `pulsar(-all)?`},
	{Name: "activemq", Words: words.Of("activemq artemis"), Probe: "tcp", Port: 61616, Variable: "ACTIVEMQ_URL", Scheme: "tcp", images: `activemq(-classic|-artemis)?`},
	{Name: "nsq", Words: words.Of("nsq nsqd"), Probe: "tcp", Port: 4150, Variable: "NSQD_ADDRESS", Scheme: "tcp", Bare: true, images: `nsq`},
	{Name: "beanstalkd", Words: words.Of("beanstalkd beanstalk"), Probe: "tcp", Port: 11300, Variable: "BEANSTALKD_ADDRESS", Scheme: "tcp", Bare: true, images: `beanstalkd`},
	{Name: "rocketmq", Words: words.Of("rocketmq"), Probe: "tcp", Port: 9876, Variable: "ROCKETMQ_ADDRESS", Scheme: "tcp", Bare: true, images: `rocketmq`},
	{Name: "gcp", Words: words.Of("gcp googlecloud gcppubsub"), Probe: "tcp", Port: 8085, Variable: "PUBSUB_EMULATOR_HOST", Scheme: "http", Bare: true,
		images: `(google-)?cloud-(sdk|cli)|(gcloud-)?pubsub-emulator`},
	{Name: "azure", Words: words.Of("azure servicebus azureservicebus"), Probe: "tcp", Port: 5672, Variable: "SERVICEBUS_ADDRESS", Scheme: "sb", Bare: true, images: `servicebus-emulator`},
	{Name: "mongodb", Words: words.Of("mongodb mongo pymongo"), Probe: "tcp", Port: 27017, Variable: "MONGODB_URL", Scheme: "mongodb", images: `mongo(db)?`},
	{Name: "mysql", Words: words.Of("mysql mariadb"), Probe: "tcp", Port: 3306, Variable: "MYSQL_ADDRESS", Scheme: "mysql", Bare: true, images: `mysql|mariadb`},
	{Name: "mssql", Words: words.Of("mssql sqlserver"), Probe: "tcp", Port: 1433, Variable: "MSSQL_ADDRESS", Scheme: "sqlserver", Bare: true, images: `mssql(-server.*)?`},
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
func OnPort(port int) *Broker { return first(func(b *Broker) bool { return b.Port == port }) }

// InImage gives the broker that an image runs, or nil.
func InImage(image string) *Broker {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return first(func(b *Broker) bool { return regexp.MustCompile(`^(` + b.images + `)$`).MatchString(name) })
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
