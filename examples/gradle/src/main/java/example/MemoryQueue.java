package example;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.TimeUnit;

/** A queue within one process. A message that was received is gone unless it is handed back. */
public final class MemoryQueue {
  private final BlockingDeque<String> ready = new LinkedBlockingDeque<>();

  public void send(String message) {
    ready.addLast(message);
  }

  public Optional<String> receive(Duration wait) throws InterruptedException {
    return Optional.ofNullable(ready.pollFirst(wait.toNanos(), TimeUnit.NANOSECONDS));
  }

  /** Hands a message back, to the front of the queue. */
  public void nack(String message) {
    ready.addFirst(message);
  }

  /** Hands a message back, to the end of the queue, once the delay is over. */
  public void requeue(String message, Duration delay) {
    CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS).execute(() -> send(message));
  }
}
