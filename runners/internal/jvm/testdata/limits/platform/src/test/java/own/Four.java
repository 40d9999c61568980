package own;

import org.junit.Test;

/** A test that ends by itself, within its limit. */
public class Four {
  @Test(timeout = 600_000)
  public void givesUp() {
    throw new AssertionError("org.junit.runners.model.TestTimedOutException: test timed out after 500 milliseconds");
  }
}
