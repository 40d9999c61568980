# Runs the example suite in examples/ on ten brokers.
version: 1
ledger: conformance-status.md
timeout: 4m
harness-errors: ['harness: ']

classes:
  requeue:
    behaviours:
      FR-22:
        test: Requeue
        title: A requeued message comes back
        bound: 20s
        mutants: [{patch: examples/mutants/requeue-drops.patch, on: [nats/default]}]
      FR-15:
        test: RequeueWithZeroDelay
        title: A delay of zero means at once
        bound: 5s
        mutants: [{patch: examples/mutants/zero-delay-means-default.patch, on: [nats/default]}]
      FR-16:
        test: Nack
        title: A nacked message comes back
        count: 2
        bound: 20s
        mutants: [{patch: examples/mutants/nack-drops.patch, on: [nats/default]}]
  reject:
    controls: [DeadLetterReadable]
    behaviours:
      FR-4:
        test: RejectDeliveryError
        title: A delivery error is dead-lettered
        bound: 20s
        mutants: [{patch: examples/mutants/delivery-error-is-invalid.patch, on: [nats/default]}]
      FR-5:
        test: RejectUnacceptable
        title: An unacceptable message goes to the invalid channel
        bound: 20s
        mutants: [{patch: examples/mutants/invalid-channel-ignored.patch, on: [nats/default]}]
      FR-6:
        test: RejectFallsBack
        title: With no invalid channel it is dead-lettered
        bound: 20s
        mutants: [{patch: examples/mutants/no-fallback.patch, on: [nats/default]}]
      FR-17:
        test: RejectWithoutReason
        title: A rejection with no reason is dead-lettered
        bound: 20s
        mutants: [{patch: examples/mutants/no-reason-is-invalid.patch, on: [nats/default]}]
      FR-8:
        test: RejectAddsMetadata
        title: A dead letter says where it came from and why
        bound: 20s
        mutants: [{patch: examples/mutants/description-lost.patch, on: [nats/default]}]
  delay:
    controls: [SchedulerWired]
    behaviours:
      FR-2:
        test: RequeueWithDelay
        title: A delayed requeue waits out its delay
        bound: 21s
        mutants: [{patch: examples/mutants/requeue-ignores-delay.patch, on: [nats/default]}]
      FR-9:
        test: SendWithDelay
        title: A delayed send waits out its delay
        bound: 21s
        mutants: [{patch: examples/mutants/send-ignores-delay.patch, on: [nats/default]}]
  no-channel:
    behaviours:
      FR-7:
        test: RejectWithoutChannels
        title: With nowhere to go a rejected message is dropped
        bound: 20s
        mutants: [{patch: examples/mutants/rejection-nacks.patch, on: [nats/default]}]

stacks:
  kafka:
    compose: [compose/stacks/kafka.yaml]
    isolate: true
    ready: [{probe: kafka, service: kafka, port: 9092}]
    ready-timeout: 5m
    parallel: 8
    env:
      KAFKA_BROKERS: '{{address "kafka" 9092}}'
  kafka-embedded:
    emulator: true
    dir: examples/cmd/kfake
    build: [go, run, -exec, "true", .]  # only builds, into Go's cache
    process: [go, run, ., -port, '{{port "kafka" 9092}}']
    ready: [{probe: kafka, service: kafka, port: 9092}]
    parallel: 12
    env:
      KAFKA_BROKERS: '{{address "kafka" 9092}}'
  rabbitmq:
    compose: [compose/stacks/rabbitmq.yaml]
    ready: [{probe: amqp, service: rabbitmq, port: 5672}]
    ready-timeout: 5m
    parallel: 8
    env:
      RABBITMQ_URL: 'amqp://confrun:confrun@{{address "rabbitmq" 5672}}'
  nats:
    compose: [compose/stacks/nats.yaml]
    ready: [{probe: nats, service: nats, port: 4222}]
    parallel: 4
    env:
      NATS_URL: 'nats://{{address "nats" 4222}}'
  nats-embedded:
    dir: examples/cmd/natsd
    build: [go, run, -exec, "true", .]  # only builds, into Go's cache
    process: [go, run, ., -port, '{{port "nats" 4222}}', -store, '{{scratch}}']
    ready: [{probe: nats, service: nats, port: 4222}]
    parallel: 4
    env:
      NATS_URL: 'nats://{{address "nats" 4222}}'
  redis:
    compose: [compose/stacks/redis.yaml]
    ready: [{probe: redis, service: redis, port: 6379}]
    parallel: 4
    env:
      REDIS_ADDRESS: '{{address "redis" 6379}}'
  valkey:
    compose: [compose/stacks/redis.yaml]
    compose-env:
      REDIS_IMAGE: '{{or (env "VALKEY_IMAGE") "valkey/valkey:9.0.3-alpine"}}'
    ready: [{probe: redis, service: redis, port: 6379}]
    parallel: 4
    env:
      REDIS_ADDRESS: '{{address "redis" 6379}}'
  mosquitto:
    compose: [compose/stacks/mosquitto.yaml]
    ready: [{probe: mqtt, service: mosquitto, port: 1883}]
    parallel: 4
    env:
      MQTT_URL: 'tcp://{{address "mosquitto" 1883}}'
  postgres:
    compose: [compose/stacks/postgres.yaml]
    ready: [{probe: postgres, service: postgres, port: 5432}]
    parallel: 4
    env:
      POSTGRES_URL: 'postgres://confrun:confrun@{{address "postgres" 5432}}/confrun?sslmode=disable'
  pulsar:
    compose: [compose/stacks/pulsar.yaml]
    ready: [{probe: pulsar, service: pulsar, port: 6650}]
    ready-timeout: 5m
    parallel: 4
    env:
      PULSAR_URL: 'pulsar://{{address "pulsar" 6650}}'
  rocketmq:
    compose: [compose/stacks/rocketmq.yaml]
    ready: [{probe: rocketmq, service: rocketmq, port: 8081, topic: confrun}]
    ready-timeout: 5m
    parallel: 4
    env:
      ROCKETMQ_ENDPOINT: '{{address "rocketmq" 8081}}'
  sqs:
    emulator: true
    compose: [compose/stacks/sqs.yaml]
    ready: [{probe: sqs, service: sqs, port: 5000}]
    parallel: 4
    env:
      AWS_ENDPOINT_URL: 'http://{{address "sqs" 5000}}'
  pubsub:
    emulator: true
    compose: [compose/stacks/pubsub.yaml]
    ready: [{probe: pubsub, service: pubsub, port: 8085}]
    parallel: 4
    env:
      PUBSUB_EMULATOR_HOST: '{{address "pubsub" 8085}}'
  pubsub-embedded:
    emulator: true
    dir: examples/cmd/pstest
    build: [go, run, -exec, "true", .]  # only builds, into Go's cache
    process: [go, run, ., -address, '{{address "pubsub" 8085}}']
    ready: [{probe: pubsub, service: pubsub, port: 8085}]
    parallel: 4
    env:
      PUBSUB_EMULATOR_HOST: '{{address "pubsub" 8085}}'

# The rest of this repository is confrun itself. A stack's own files count in any case.
x-sources: &sources [auto, "!*", "!{.ci,.github,cmd,compose,docs,internal,logs,plan,runners,scripts}/**"]

transports:
  kafka:
    stack: kafka
    embedded: kafka-embedded
    runner: go
    dir: examples
    sources: *sources
    packages: [./kafka]
    name: "TestKafka/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
    configurations:
      Classic: {}
      PartitionKey: {}
      Consumer: {controls: [GroupUsesConsumerProtocol]}
  rabbitmq:
    stack: rabbitmq
    runner: go
    dir: examples
    sources: *sources
    packages: [./rabbitmq]
    name: "TestRabbitMQ/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
    configurations:
      Classic: {}
      Quorum: {}
  nats:
    stack: nats
    embedded: nats-embedded
    runner: go
    dir: examples
    sources: *sources
    packages: [./nats]
    name: "TestNATS/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
  redis:
    stack: redis
    runner: go
    dir: examples
    sources: *sources
    packages: [./redis]
    name: "TestRedis/default/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
    configurations:
      default: {}
      Valkey: {stack: valkey}
  mqtt:
    stack: mosquitto
    runner: go
    dir: examples
    sources: *sources
    packages: [./mqtt]
    name: "TestMQTT/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
  postgres:
    stack: postgres
    runner: go
    dir: examples
    sources: *sources
    packages: [./postgres]
    name: "TestPostgres/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
  pulsar:
    stack: pulsar
    runner: go
    dir: examples
    sources: *sources
    packages: [./pulsar]
    name: "TestPulsar/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
  rocketmq:
    stack: rocketmq
    runner: go
    dir: examples
    sources: *sources
    packages: [./rocketmq]
    name: "TestRocketMQ/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
  sqs:
    stack: sqs
    runner: go
    dir: examples
    sources: *sources
    packages: [./sqs]
    name: "TestSQS/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
  pubsub:
    stack: pubsub
    embedded: pubsub-embedded
    runner: go
    dir: examples
    sources: *sources
    packages: [./pubsub]
    name: "TestPubSub/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
