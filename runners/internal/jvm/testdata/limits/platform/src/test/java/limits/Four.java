package limits;

import org.junit.After;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.Timeout;

/** JUnit 4. */
public class Four {
  public static class InTest {
    @Test(timeout = 500)
    public void hangs() throws Exception { Thread.sleep(600_000); }

    @Test(timeout = 500, expected = Exception.class)
    public void expects() throws Exception { Thread.sleep(600_000); }
  }

  public static class InTestTwice {
    @Test(timeout = 500)
    public void hangs() throws Exception { Thread.sleep(600_000); }

    @After
    public void close() { throw new IllegalStateException("a second error"); }
  }

  public abstract static class Ruled {
    @Rule public final Timeout limit = Timeout.millis(500);
  }

  public static class InRule extends Ruled {
    @Test(expected = InterruptedException.class)
    public void expects() throws Exception { Thread.sleep(600_000); }
  }

  public static class InSetUp extends Ruled {
    @Before
    public void open() throws Exception { Thread.sleep(600_000); }

    @Test
    public void runs() {}
  }

  public static class InSetUpTwice extends Ruled {
    @Before
    public void open() throws Exception { Thread.sleep(600_000); }

    @Test
    public void runs() {}

    @After
    public void close() { throw new IllegalStateException("a second error"); }
  }

  public static class InCleanUp extends Ruled {
    @Test
    public void runs() {}

    @After
    public void close() throws Exception { Thread.sleep(600_000); }
  }

  public static class InCleanUpTwice extends Ruled {
    @Test
    public void runs() { throw new IllegalStateException("a second error"); }

    @After
    public void close() throws Exception { Thread.sleep(600_000); }
  }
}
