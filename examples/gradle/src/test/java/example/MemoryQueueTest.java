package example;

import static org.testng.Assert.assertEquals;
import static org.testng.Assert.assertTrue;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.testng.annotations.BeforeMethod;
import org.testng.annotations.DataProvider;
import org.testng.annotations.Test;

public class MemoryQueueTest {
  private MemoryQueue queue;

  @BeforeMethod
  public void open() {
    queue = new MemoryQueue();
  }

  /** Gives up on its own clock, so that a lost message is a failure and not a timeout. */
  private String receive() throws InterruptedException {
    return queue.receive(Duration.ofSeconds(10)).orElseThrow(() -> new AssertionError("no message arrived"));
  }

  @Test
  public void requeue() throws InterruptedException {
    queue.send("order");
    queue.requeue(receive(), Duration.ZERO);
    assertEquals(receive(), "order");
  }

  @DataProvider
  public Object[][] batches() {
    return new Object[][] {{List.of("order")}, {List.of("order", "invoice")}};
  }

  @Test(dataProvider = "batches")
  public void nack(List<String> sent) throws InterruptedException {
    sent.forEach(queue::send);
    queue.nack(receive());
    Set<String> received = new HashSet<>();
    while (received.size() < sent.size()) {
      received.add(receive());
    }
    assertEquals(received, Set.copyOf(sent));
  }

  @Test
  public void requeueWithDelay() throws InterruptedException {
    Duration delay = Duration.ofMillis(500);
    queue.send("order");
    String message = receive();
    long start = System.nanoTime();
    queue.requeue(message, delay);
    assertEquals(receive(), "order");
    assertTrue(System.nanoTime() - start >= delay.toNanos(), "it arrived before its delay was over");
  }
}
