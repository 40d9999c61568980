# One disposable Redis server. Probe: {probe: redis, service: redis, port: 6379}
services:
  redis:
    image: ${REDIS_IMAGE:-redis:7.4.6-alpine}
    # A write reaches the kernel, so it survives a killed server. Only a crash of the machine needs fsync.
    command: [redis-server, --save, "", --appendonly, "yes", --appendfsync, "no", --protected-mode, "no"]
    # Where the Docker engine is on another machine, confrun publishes on all of that machine's addresses.
    x-confrun-remote: true
    ports:
      - "127.0.0.1::6379"
