# A JUnit 5 suite, built with Maven, for a queue in a folder. Run `confrun exec` in this folder.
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

transports:
  spool:
    runner: maven
    name: "example.SpoolQueueTest.{{test}}"
