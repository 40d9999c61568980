# One disposable standalone Pulsar. Probe: {probe: pulsar, service: pulsar, port: 6650}
services:
  pulsar:
    image: ${PULSAR_IMAGE:-apachepulsar/pulsar:4.0.7}
    # A standalone that advertises localhost has its clients stay on the address that they were given.
    command: [bin/pulsar, standalone, --no-functions-worker, --no-stream-storage, --advertised-address, localhost]
    # Where the Docker engine is on another machine, confrun publishes on all of that machine's addresses.
    x-confrun-remote: true
    ports:
      - "127.0.0.1::6650"
      - "127.0.0.1::8080"
    environment:
      PULSAR_MEM: -Xms256m -Xmx768m -XX:MaxDirectMemorySize=512m
      # A short life never repays the optimising compiler or a concurrent collector.
      PULSAR_GC: -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
