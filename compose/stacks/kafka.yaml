# One disposable Kafka node. Probe: {probe: kafka, service: kafka, port: 9092}
services:
  kafka:
    image: ${KAFKA_IMAGE:-apache/kafka:4.3.1}
    # Where the Docker engine is on another machine, confrun publishes on all of that machine's addresses.
    x-confrun-remote: true
    ports:
      # Fixed, because Kafka must advertise it. `isolate: true` on the stack rewrites both places.
      - "127.0.0.1:19092:9092"
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:9094,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:19092,INTERNAL://kafka:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      # With the default of three replicas, a lone node never has a group coordinator.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
      # By default a new group waits 3 s, or under KIP-848 a 5 s heartbeat, for its partitions.
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_CONSUMER_HEARTBEAT_INTERVAL_MS: 200
      KAFKA_GROUP_CONSUMER_MIN_HEARTBEAT_INTERVAL_MS: 200
      # Topics are created one request after another, and each would wait for a batch and a disk.
      KAFKA_CONTROLLER_QUORUM_APPEND_LINGER_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_CLEANER_DEDUPE_BUFFER_SIZE: 2097152
      # A short life never repays the optimising compiler or a concurrent collector.
      KAFKA_JVM_PERFORMANCE_OPTS: -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
      KAFKA_HEAP_OPTS: -Xms512m -Xmx1g
