package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import example.SpoolQueue.Delivery;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpoolQueueTest {
  private SpoolQueue queue;

  @BeforeEach
  void open(@TempDir Path folder) throws Exception {
    queue = new SpoolQueue(folder);
  }

  /** Gives up on its own clock, so that a lost message is a failure and not a timeout. */
  private Delivery receive() throws Exception {
    for (Instant end = Instant.now().plusSeconds(10); Instant.now().isBefore(end); Thread.sleep(10)) {
      Optional<Delivery> delivery = queue.poll();
      if (delivery.isPresent()) {
        return delivery.get();
      }
    }
    throw new AssertionError("no message arrived");
  }

  @Test
  void requeue() throws Exception {
    queue.send("order");
    queue.requeue(receive(), Duration.ZERO);
    assertEquals("order", receive().body());
  }

  @ParameterizedTest
  @ValueSource(strings = {"order", "order invoice"})
  void nack(String bodies) throws Exception {
    Set<String> sent = Set.of(bodies.split(" "));
    for (String body : sent) {
      queue.send(body);
    }
    queue.nack(receive());
    Set<String> received = new HashSet<>();
    while (received.size() < sent.size()) {
      Delivery delivery = receive();
      received.add(delivery.body());
      queue.ack(delivery);
    }
    assertEquals(sent, received);
  }

  @Test
  void requeueWithDelay() throws Exception {
    Duration delay = Duration.ofMillis(500);
    queue.send("order");
    Delivery delivery = receive();
    Instant due = Instant.now().plus(delay);
    queue.requeue(delivery, delay);
    assertEquals("order", receive().body());
    assertTrue(Instant.now().isAfter(due), "it arrived before its delay was over");
  }
}
