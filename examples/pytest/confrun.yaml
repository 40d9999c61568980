# A pytest suite for a queue on Redis. Run `pip install pytest redis`, then `confrun exec`, in this folder.
version: 1
timeout: 5m

classes:
  requeue:
    behaviours:
      FR-22: {test: test_requeue}
      FR-16: {test: test_nack, count: 2}
  delay:
    behaviours:
      FR-2: {test: test_requeue_with_delay}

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
    runner: pytest
    name: "tests.test_conformance.{{test}}"
