package own;

import java.time.Duration;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Tests that end by themselves, within their limits. */
@Timeout(600)
class Five {
  private static final String PADDING = "a line of padding\n".repeat(4000);

  @Test
  void givesUp() {
    Assertions.assertTimeoutPreemptively(Duration.ofMillis(10), () -> Thread.sleep(600_000));
  }

  @Test
  void buries() {
    throw new IllegalStateException(PADDING, new IllegalStateException("\nharness: in a cause\n" + PADDING));
  }

  @Test
  void prints() {
    System.out.println("harness: printed");
    Assertions.fail("lost");
  }

  @Test
  void passes() {
    System.out.println("harness: of no account");
  }
}
