package suite;

import static org.testng.Assert.assertEquals;
import static org.testng.Assert.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import org.testng.IRetryAnalyzer;
import org.testng.ITestResult;
import org.testng.SkipException;
import org.testng.annotations.DataProvider;
import org.testng.annotations.Test;

public class Cases {
  private int tries;

  @Test
  public void passes() {
    assertEquals(System.getenv("CONTRACT_WORD"), "given", "the word was not given");
  }

  @Test
  public void passes_not() {
    throw new AssertionError("a longer name was selected");
  }

  @DataProvider
  public Object[][] words() {
    return new Object[][] {{"a.b"}, {"c/d"}};
  }

  @Test(dataProvider = "words")
  public void rows(String word) {
    assertEquals(word.length(), 3);
  }

  @Test
  public void fails() {
    throw new AssertionError("no message arrived before the timeout");
  }

  @Test
  public void fails_too() {
    throw new AssertionError("no message arrived before the timeout");
  }

  static class NotHere extends SkipException {
    private static final long serialVersionUID = 1;

    NotHere() {
      super("not on this broker");
    }
  }

  @Test
  public void skips() {
    throw new NotHere();
  }

  public static class Once implements IRetryAnalyzer {
    private boolean used;

    @Override
    public boolean retry(ITestResult result) {
      return used = !used;
    }
  }

  @Test(retryAnalyzer = Once.class)
  public void flakes() {
    assertTrue(++tries > 1, "the first try fails");
  }

  @Test
  public void hangs() throws Exception {
    Process child = new ProcessBuilder("sleep", "600").start();
    Files.createFile(Path.of(System.getenv("CONTRACT_MARK")));
    child.waitFor();
  }

  @Test(timeOut = 200)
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
