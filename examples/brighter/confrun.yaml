# A config for the root of BrighterCommand/Brighter: 27 configurations of 12 transports, each held to
# 12 behaviours in two variants. Paths, services and rows are that repository's.
version: 1
ledger: specs/0036-universal-transport-conformance-tests/conformance-status.md
timeout: 10m
build-timeout: 30m # the transports build one after another

# Hand-written tests reuse the canonical method names, so each behaviour names a class.
classes:
  requeue:
    behaviours:
      FR-22: {test: WhenRequeuingAFailedMessageShouldBeRedelivered}
      FR-15: {test: WhenRequeuingAFailedMessageWithZeroDelayShouldRedeliverImmediately}
      FR-16: {test: WhenNackingAMessageItShouldBeRedelivered, count: 2}
  reject:
    timeout: 20m # when all of them fail, their polls take 750 s to give up
    behaviours:
      FR-4: {test: WhenRejectingMessageWithDeliveryErrorShouldSendToDlq}
      FR-5: {test: WhenRejectingMessageWithUnacceptableReasonShouldSendToInvalidChannel}
      FR-6: {test: WhenRejectingMessageWithUnacceptableAndNoInvalidChannelShouldFallbackToDlq}
      FR-17: {test: WhenRejectingMessageWithUnknownReasonShouldSendToDlq}
      FR-8: {test: WhenRejectingMessageShouldIncludeMetadata}
  delay:
    behaviours:
      FR-2: {test: WhenRequeuingAFailedMessageWithDelayShouldRedeliverAfterDelay}
      FR-9: {test: WhenSendingADelayedMessageShouldDeliverAfterDelay}
  no-channel:
    behaviours:
      FR-7: {test: WhenRejectingMessageWithNoChannelsConfiguredShouldAcknowledgeAndLog}
  requeue-budget:
    behaviours:
      FR-23: {test: WhenRequeuingAMessageTooManyTimesShouldMoveToDeadLetterQueue}

# Most of the tests have their broker's address built in, so no stack is isolated.
stacks:
  aws:
    compose: [docker-compose-aws.yaml]
    emulator: true
    ready: [{probe: http, service: floci, port: 4566, path: /_localstack/health}]
    env:
      AWS_SERVICE_URL: 'http://{{address "floci" 4566}}'
  azure:
    requires: {env: [BrighterTestsASBConnectionString]}
  gcp:
    compose: [docker-compose-gcp.yaml]
    emulator: true
    ready: [{probe: http, service: pubsub-emulator, port: 8085, path: /}]
    env:
      PUBSUB_EMULATOR_HOST: '{{address "pubsub-emulator" 8085}}'
      GOOGLE_CLOUD_PROJECT: brighter-test
  kafka:
    compose: [docker-compose-kafka.yaml]
    services: [kafka] # not the schema registry, whose port 8081 RocketMQ needs
    ready: [{probe: kafka, service: kafka, port: 9092}]
  mqtt:
    compose: [docker-compose-mqtt.yaml]
    ready: [{probe: mqtt, service: mosquitto, port: 1883}]
  mssql:
    compose: [docker-compose-mssql.yaml]
    ready: [{probe: log, service: sqlserver, line: Recovery is complete}]
  postgres:
    compose: [docker-compose-postgres.yaml]
    ready: [{probe: postgres, service: postgres, port: 5432}]
  rabbitmq:
    compose: [docker-compose-rmq.yaml]
    ready: [{probe: amqp, service: rabbitmq, port: 5672}]
  rabbitmq-native-delay:
    compose: [docker-compose-rmq-native-delay.yaml]
    ready: [{probe: amqp, service: rabbitmq-native-delay, port: 5672}]
  redis:
    compose: [docker-compose-redis.yaml]
    ready: [{probe: redis, service: redis, port: 6379}]
  rocketmq:
    compose: [docker-compose-rocketmq.yaml]
    services: [nameserver, broker, proxy]
    jobs: [create-topic]
    after-start: [{restart: proxy}] # so that it sees the new topics
    fresh: true # the topics have fixed names, and keep an earlier unit's messages
    ready-timeout: 15m
    ready: [{probe: healthcheck, service: proxy}]

transports:
  AWS:
    <<: &suite
      runner: dotnet
      framework: net10.0
      dir: . # the whole tree, so that a change under src/ calls for new results
      variants: [Reactor, Proactor]
    stack: aws
    packages: [tests/Paramore.Brighter.AWS.Tests]
    # Brighter generates a skip for each cell that is not Pass or Fixed. This generates the tests again,
    # in a copy of the tree whose ledger reads Pass in the selected cells.
    prepare:
      - sh
      - -c
      - &generate >-
        cd "tests/Paramore.Brighter.$0.Tests" &&
        dotnet run --project ../../tools/Paramore.Brighter.Test.Generator --framework net10.0
      - AWS
    name: 'Paramore.Brighter.AWS.Tests.MessagingGateway.{{configuration}}.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      SnsStandard: {}
      SnsFifo: {}
      SqsStandard: {}
      SqsFifo: {}

  AWS.V4:
    <<: *suite
    stack: aws
    packages: [tests/Paramore.Brighter.AWS.V4.Tests]
    prepare: [sh, -c, *generate, AWS.V4]
    name: 'Paramore.Brighter.AWS.V4.Tests.MessagingGateway.{{configuration}}.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      SnsStandard: {}
      SnsFifo: {}
      SqsStandard: {}
      SqsFifo: {}

  GCP:
    <<: *suite
    stack: gcp
    packages: [tests/Paramore.Brighter.Gcp.Tests]
    prepare: [sh, -c, *generate, Gcp]
    name: 'Paramore.Brighter.Gcp.Tests.MessagingGateway.{{configuration}}.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      Pull: {}
      PullOrdering: {}
      Stream: {}
      StreamOrdering: {}

  Kafka:
    <<: *suite
    stack: kafka
    packages: [tests/Paramore.Brighter.Kafka.Tests]
    prepare: [sh, -c, *generate, Kafka]
    name: 'Paramore.Brighter.Kafka.Tests.MessagingGateway.{{configuration}}.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      Classic: {}
      Consumer: {}
      PartitionKey: {}

  MSSQL:
    <<: *suite
    stack: mssql
    packages: [tests/Paramore.Brighter.MSSQL.Tests]
    prepare: [sh, -c, *generate, MSSQL]
    name: 'Paramore.Brighter.MSSQL.Tests.MessagingGateway.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      MSSQLMessagingGateway: {}

  PostgresSQL:
    <<: *suite
    stack: postgres
    packages: [tests/Paramore.Brighter.PostgresSQL.Tests]
    prepare: [sh, -c, *generate, PostgresSQL]
    name: 'Paramore.Brighter.PostgresSQL.Tests.MessagingGateway.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      PostgresMessagingGateway: {}

  Redis:
    <<: *suite
    stack: redis
    packages: [tests/Paramore.Brighter.Redis.Tests]
    prepare: [sh, -c, *generate, Redis]
    name: 'Paramore.Brighter.Redis.Tests.MessagingGateway.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      RedisMessagingGateway: {}

  RMQ.Async:
    <<: *suite
    stack: rabbitmq
    packages: [tests/Paramore.Brighter.RMQ.Async.Tests]
    prepare: [sh, -c, *generate, RMQ.Async]
    name: 'Paramore.Brighter.RMQ.Async.Tests.MessagingGateway.{{configuration}}.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      Classic: {}
      Quorum: {}
      NativeClassic: {stack: rabbitmq-native-delay}
      NativeQuorum: {stack: rabbitmq-native-delay}

  RMQ.Sync:
    <<: *suite
    stack: rabbitmq
    packages: [tests/Paramore.Brighter.RMQ.Sync.Tests]
    prepare: [sh, -c, *generate, RMQ.Sync]
    name: 'Paramore.Brighter.RMQ.Sync.Tests.MessagingGateway.{{configuration}}.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      Classic: {row: RMQ.Sync / RmqSyncMessagingGateway}
      NativeClassic: {stack: rabbitmq-native-delay}

  RocketMQ:
    <<: *suite
    stack: rocketmq
    packages: [tests/Paramore.Brighter.RocketMQ.Tests]
    prepare: [sh, -c, *generate, RocketMQ]
    name: 'Paramore.Brighter.RocketMQ.Tests.MessagingGateway.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      RocketMQMessagingGateway: {}

  AzureServiceBus:
    <<: *suite
    stack: azure
    packages: [tests/Paramore.Brighter.AzureServiceBus.Tests]
    prepare: [sh, -c, *generate, AzureServiceBus]
    name: 'Paramore.Brighter.AzureServiceBus.Tests.MessagingGateway.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      AzureServiceBusMessagingGateway: {}

  MQTT:
    <<: *suite
    stack: mqtt
    packages: [tests/Paramore.Brighter.MQTT.Tests]
    prepare: [sh, -c, *generate, MQTT]
    name: 'Paramore.Brighter.MQTT.Tests.MessagingGateway.{{variant}}.{{test}}{{if eq variant "Proactor"}}Async{{end}}'
    configurations:
      MqttMessagingGateway: {}
