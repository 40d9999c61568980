package suite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import library.Library;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

public class Cases {
  private static int tries;

  @Test
  @DisplayName("a name for people")
  public void passes() {
    assertEquals(Library.word(), System.getenv("CONTRACT_WORD"), "the word was not given");
  }

  @Test
  public void passes_not() {
    throw new AssertionError("a longer name was selected");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a.b", "c/d"})
  public void rows(String word) {
    assertEquals(3, word.length());
  }

  @Test
  public void fails() {
    throw new AssertionError("no message arrived before the timeout");
  }

  @Test
  public void fails_too() {
    throw new AssertionError("no message arrived before the timeout");
  }

  @Test
  public void skips() {
    Assumptions.abort("not on this broker");
  }

  @Test
  public void flakes() {
    assertTrue(++tries > 1, "the first try fails");
  }

  @Test
  public void hangs() throws Exception {
    Process child = new ProcessBuilder("sleep", "600").start();
    Files.createFile(Path.of(System.getenv("CONTRACT_MARK")));
    child.waitFor();
  }

  @Test
  @Timeout(value = 200, unit = TimeUnit.MILLISECONDS)
  public void overruns() throws InterruptedException {
    Thread.sleep(600_000);
  }

  @Test
  public void crashes() {
    Runtime.getRuntime().halt(134);
  }

  @Test
  public void quits() {
    System.exit(0);
  }

  @Test
  public void floods() {
    while (true) {
      System.out.println("x".repeat(4096));
    }
  }
}
