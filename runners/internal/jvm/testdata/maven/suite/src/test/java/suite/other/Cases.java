package suite.other;

import org.junit.jupiter.api.Test;

public class Cases {
  @Test
  public void passes() {
    throw new AssertionError("a class of another package was selected");
  }
}
