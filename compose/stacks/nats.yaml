# One disposable NATS server with JetStream. Probe: {probe: nats, service: nats, port: 4222}
services:
  nats:
    image: ${NATS_IMAGE:-nats:2.12.1-alpine}
    command: [--jetstream, --store_dir, /data]
    # Where the Docker engine is on another machine, confrun publishes on all of that machine's addresses.
    x-confrun-remote: true
    ports:
      - "127.0.0.1::4222"
