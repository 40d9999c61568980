package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URI;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

class RedisQueueIT {
  // A name of its own, since units share the broker.
  private final RedisQueue queue =
      new RedisQueue(new Jedis(URI.create(System.getProperty("redis.url"))), UUID.randomUUID().toString());

  @AfterEach
  void close() {
    queue.redis().close();
  }

  /** Gives up on its own clock, so that a lost message is a failure and not a timeout. */
  private String receive() throws InterruptedException {
    for (long end = System.currentTimeMillis() + 10_000; System.currentTimeMillis() < end; Thread.sleep(10)) {
      Optional<String> body = queue.poll();
      if (body.isPresent()) {
        return body.get();
      }
    }
    throw new AssertionError("no message arrived");
  }

  @Test
  void requeue() throws InterruptedException {
    queue.send("order", Duration.ZERO);
    queue.send(receive(), Duration.ZERO);
    assertEquals("order", receive());
  }

  @ParameterizedTest
  @ValueSource(strings = {"order", "order invoice"})
  void nack(String bodies) throws InterruptedException {
    Set<String> sent = Set.of(bodies.split(" "));
    sent.forEach(body -> queue.send(body, Duration.ZERO));
    queue.send(receive(), Duration.ZERO);
    Set<String> received = new HashSet<>();
    for (int i = 0; i < sent.size(); i++) {
      received.add(receive());
    }
    assertEquals(sent, received);
  }

  @Test
  void requeueWithDelay() throws InterruptedException {
    queue.send("order", Duration.ZERO);
    String body = receive();
    long due = System.currentTimeMillis() + 2000;
    queue.send(body, Duration.ofSeconds(2));
    assertEquals("order", receive());
    assertTrue(System.currentTimeMillis() >= due, "it arrived before its delay was over");
  }
}
