# One queue on Redis, tested under each JavaScript runner. Run `npm install`, then `confrun exec`, in this folder.
version: 1
timeout: 5m

classes:
  requeue:
    behaviours:
      FR-22: {test: requeues a message}
      FR-16: {test: nack, count: 2}
  delay:
    behaviours:
      FR-2: {test: requeues a message after a delay}

stacks:
  redis:
    compose: [../../compose/stacks/redis.yaml]
    ready: [{probe: redis, service: redis, port: 6379}]
    parallel: 4
    env:
      REDIS_URL: 'redis://{{address "redis" 6379}}'

transports:
  jest:
    stack: redis
    runner: jest
    packages: [jest/]
    name: "A queue on Redis.{{test}}"
  vitest:
    stack: redis
    runner: vitest
    packages: [vitest/]
    name: "A queue on Redis.{{test}}"
  mocha:
    stack: redis
    runner: mocha
    packages: [mocha]
    name: "A queue on Redis.{{test}}"
  node:
    stack: redis
    runner: node
    packages: [node/queue.test.js]
    name: "A queue on Redis.{{test}}"
