# One disposable RocketMQ 5: a name server, a broker, a job that makes topics, and the proxy that clients talk to.
# Probe: {probe: rocketmq, service: rocketmq, port: 8081}
x-rocketmq: &rocketmq
  image: ${ROCKETMQ_IMAGE:-apache/rocketmq:5.3.3}
  environment:
    NAMESRV_ADDR: rocketmq-namesrv:9876
    # The image sizes each heap by the machine's memory. A short life never repays the optimising compiler.
    JAVA_OPT_EXT: -Xms128m -Xmx512m -Xmn64m -XX:MaxDirectMemorySize=256m -XX:TieredStopAtLevel=1

services:
  rocketmq-namesrv:
    <<: *rocketmq
    command: [sh, mqnamesrv]

  rocketmq-broker:
    <<: *rocketmq
    depends_on: [rocketmq-namesrv]
    command:
      - bash
      - -c
      - |
        printf '%s\n' mappedFileSizeCommitLog=67108864 >/tmp/broker.conf
        # A broker that finds no name server tries again only after ten seconds.
        until (</dev/tcp/rocketmq-namesrv/9876) 2>/dev/null; do sleep 0.1; done
        exec sh mqbroker -c /tmp/broker.conf

  # Clients of the proxy cannot make topics. List yours in ROCKETMQ_TOPICS.
  rocketmq-topics:
    <<: *rocketmq
    depends_on: [rocketmq-broker]
    command:
      - bash
      - -c
      - |
        until (</dev/tcp/rocketmq-broker/10911) 2>/dev/null; do sleep 0.1; done
        for topic in ${ROCKETMQ_TOPICS:-confrun}; do
          # mqadmin exits 0 even where it failed, as it does until the broker has registered.
          until sh mqadmin updateTopic -c DefaultCluster -t "$$topic" -r 1 -w 1 2>&1 | grep 'create topic to .* success'; do sleep 0.2; done
        done

  rocketmq:
    <<: *rocketmq
    # It exits if no broker is registered yet.
    depends_on: {rocketmq-topics: {condition: service_completed_successfully}}
    # It also exits if its first call takes over 3 s, as a cold JVM's may on a busy machine.
    restart: on-failure:3
    command:
      - bash
      - -c
      - |
        # Routes then name the published port, whichever that is.
        echo '{"rocketMQClusterName": "DefaultCluster", "useEndpointPortFromRequest": true}' >/tmp/proxy.json
        exec sh mqproxy -pc /tmp/proxy.json
    # Where the Docker engine is on another machine, confrun publishes on all of that machine's addresses.
    x-confrun-remote: true
    ports:
      - "127.0.0.1::8081"
