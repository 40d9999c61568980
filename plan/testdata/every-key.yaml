# Every key, each with a value that is not its default.
version: 1
ledger: docs/status.md
durations: ci/durations.json
timeout: 7m
build-timeout: 3m
log-limit: 1.5MiB
harness-errors: ["not implemented"]
policy:
  sign-off: ["@messaging-team", broker-team]
  real-broker: true
  pass-after: 2
  flaky-clears-after: 3
  after-change: [./regenerate.sh, --all]

classes:
  requeue:
    restarts-broker: true
    behaviours:
      FR-22: {test: Requeue, mutants: [a.patch, {patch: b.patch, on: [KAFKA/consumer]}]}
      FR-16: {test: Nack twice, title: A nacked message comes back, count: 2, bound: 30s}
  delay:
    timeout: 5m
    controls: [SchedulerWired]
    behaviours:
      FR-2: {test: RequeueWithDelay}

stacks:
  kafka:
    compose: [./compose/kafka.yaml]
    services: [kafka]
    jobs: [topics]
    profiles: [test]
    compose-env: {KAFKA_IMAGE: "kafka:4"}
    after-start: [{restart: proxy}, {run: [create, '{{container "kafka"}}'], service: kafka}]
    isolate: true
    ready:
      - {probe: kafka, service: kafka, port: 29092, user: tester, password: '{{env "PASS"}}', sasl: scram-sha-512,
         tls: true, ca: ca.pem, cert: own.pem, key: own.key, server-name: broker}
      - {probe: pulsar, service: kafka, topic: orders}
      - {probe: amqp, service: kafka, user: guest, database: vhost}
      - {probe: http, address: '{{address "proxy" 80}}', path: /up}
      - {probe: log, service: kafka, line: "started$"}
      - {probe: healthcheck, service: proxy}
    ready-timeout: 1m
    parallel: 4
    env: {BROKERS: '{{address "kafka" 29092}}'}
  fake:
    build: [go, build, -o, "{{scratch}}/fake"]
    process: ["{{scratch}}/fake"]
    dir: fake
    ready: [{probe: command, command: [./ping, '{{port "kafka" 9092}}']}]
    fresh: true
    emulator: true
  azure:
    requires: {env: [ASB_CONNECTION], command: [az, account, show], timeout: 5s}
    secrets: [ASB_KEY]

transports:
  kafka:
    stack: kafka
    embedded: fake
    runner: go
    dir: suite
    sources: [suite/**, "!**/*.md"]
    packages: [./kafka]
    args: [-tags, integration]
    prepare: [./generate.sh, "{{ledger}}"]
    timeout: 6m
    batch: true
    env: {LEVEL: 1.10, PROTOCOL: classic}
    controls: [Connects]
    name: "TestKafka/{{configuration}}/{{variant}}/{{test}}"
    variants: [Sync, Async]
    configurations:
      Consumer: {row: Kafka / KIP-848, env: {PROTOCOL: consumer}, controls: [UsesNewProtocol]}
      Hubs: {stack: azure, tests: {FR-2: Later}, embedded: azure, name: "TestHubs/{{variant | lower}}/{{class}}/{{test}}"}
  net:
    runner: dotnet
    framework: net9.0
    platform: mtp
    name: "Acme.{{transport}}.{{test}}"
  other:
    runner: command
    build: [make]
    rest: true
    exclusive: true
    tests: {fr-22: PutBack}
    command: [./run-tests.sh, "{{results}}", "{{patterns}}"]
    name: "*.{{test}}"
  plain: {runner: pytest, packages: [unit], rest: true, left-out: [tests/Cloud], split: [[unit.test_slow]],
          quarantine: [{test: unit.test_metrics, issue: '#412', reason: needs a newer broker}]}
