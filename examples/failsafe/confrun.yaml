# A Failsafe suite for a queue on Redis. Run `confrun exec` in this folder.
version: 1
timeout: 5m

classes:
  requeue:
    behaviours:
      FR-22: {test: requeue}
      FR-16: {test: nack, count: 2}
  delay:
    behaviours:
      FR-2: {test: requeueWithDelay}

stacks:
  redis:
    compose: [../../compose/stacks/redis.yaml]
    ready: [{probe: redis, service: redis, port: 6379}]
    parallel: 4
    env:
      REDIS_URL: 'redis://{{address "redis" 6379}}'

transports:
  redis:
    stack: redis
    runner: maven
    name: "example.RedisQueueIT.{{test}}"
