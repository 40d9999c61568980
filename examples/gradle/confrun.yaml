# A TestNG suite, built with Gradle, for a queue in memory. Run `confrun exec` in this folder.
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
  memory:
    runner: gradle
    name: "example.MemoryQueueTest.{{test}}"
