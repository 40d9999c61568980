package limits;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/** JUnit 5. */
class Five {
  static class InSetUp {
    @BeforeEach @Timeout(1)
    void open() throws Exception { Thread.sleep(600_000); }

    @Test
    void runs() {}
  }

  static class InTest {
    @Test @Timeout(1)
    void hangs() throws Exception { Thread.sleep(600_000); }
  }

  static class InCleanUp {
    @Test
    void runs() {}

    @AfterEach @Timeout(1)
    void close() throws Exception { Thread.sleep(600_000); }
  }

  static class InSetUpTwice {
    @BeforeEach @Timeout(1)
    void open() throws Exception { Thread.sleep(600_000); }

    @Test
    void runs() {}

    @AfterEach
    void close() { throw new IllegalStateException("a second error"); }
  }

  static class InTestTwice {
    @Test @Timeout(1)
    void hangs() throws Exception { Thread.sleep(600_000); }

    @AfterEach
    void close() { throw new IllegalStateException("a second error"); }
  }

  static class InCleanUpTwice {
    @Test
    void runs() { throw new IllegalStateException("a second error"); }

    @AfterEach @Timeout(1)
    void close() throws Exception { Thread.sleep(600_000); }
  }

  static class Swallower implements TestExecutionExceptionHandler {
    @Override
    public void handleTestExecutionException(ExtensionContext context, Throwable problem) {}
  }

  @ExtendWith(Swallower.class)
  static class Swallowed {
    @Test @Timeout(1)
    void hangs() throws Exception { Thread.sleep(600_000); }

    @Test @Timeout(value = 1, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void apart() throws Exception { Thread.sleep(600_000); }
  }
}
