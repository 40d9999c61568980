# One disposable Redis server. Probe: {probe: redis, service: redis, port: 6379}
services:
  redis:
    image: ${REDIS_IMAGE:-redis:7.4.6-alpine}
    command: [redis-server, --save, "", --protected-mode, "no"]
    ports:
      - "127.0.0.1::6379"
    tmpfs:
      - /data
