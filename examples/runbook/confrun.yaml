# Two things that go wrong on purpose, for runbook.md:
#   rabbitmq/Native/reject   fails FR-5: the broker's dead-lettering knows no invalid channel
#   nats/AtMostOnce/requeue  hangs in FR-16, until GIVE_UP_AFTER=2s makes that a failure.
#                            FR-15 needs a redelivery too, and fails by itself after its 5 s
version: 1
ledger: conformance-status.md
timeout: 4m
harness-errors: ['harness: ']

classes:
  requeue:
    behaviours:
      FR-22: {test: Requeue}
      FR-15: {test: RequeueWithZeroDelay}
      FR-16: {test: Nack, count: 2}
  reject:
    controls: [DeadLetterReadable]
    behaviours:
      FR-4: {test: RejectDeliveryError}
      FR-5: {test: RejectUnacceptable}
      FR-6: {test: RejectFallsBack}
      FR-17: {test: RejectWithoutReason}
      FR-8: {test: RejectAddsMetadata}

stacks:
  rabbitmq:
    compose: [../../compose/stacks/rabbitmq.yaml]
    ready: [{probe: amqp, service: rabbitmq, port: 5672}]
    ready-timeout: 5m
    parallel: 2
    env:
      RABBITMQ_URL: 'amqp://confrun:confrun@{{address "rabbitmq" 5672}}'
  nats:
    dir: ..
    build: [go, run, -exec, "true", ./cmd/natsd]  # only builds, into Go's cache
    process: [go, run, ./cmd/natsd, -port, '{{port "nats" 4222}}', -store, '{{scratch}}']
    ready: [{probe: nats, service: nats, port: 4222}]
    parallel: 2
    env:
      NATS_URL: 'nats://{{address "nats" 4222}}'

transports:
  rabbitmq:
    stack: rabbitmq
    runner: go
    dir: ..
    packages: [./rabbitmq]
    name: "TestRabbitMQ/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
    configurations:
      Native: {}
  nats:
    stack: nats
    runner: go
    dir: ..
    packages: [./runbook]
    timeout: 8s
    name: "TestNATS/{{configuration}}/{{variant}}/{{test}}"
    variants: [Blocking, Callback]
    configurations:
      AtMostOnce: {}
