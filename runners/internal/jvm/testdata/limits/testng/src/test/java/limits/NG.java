package limits;

import org.testng.annotations.AfterMethod;
import org.testng.annotations.BeforeMethod;
import org.testng.annotations.Test;

/** TestNG. */
public class NG {
  public static class InSetUp {
    @BeforeMethod(timeOut = 500)
    public void open() throws Exception { Thread.sleep(600_000); }

    @Test
    public void runs() {}
  }

  public static class InTest {
    @Test(timeOut = 500)
    public void hangs() throws Exception { Thread.sleep(600_000); }
  }

  public static class InCleanUp {
    @Test
    public void runs() {}

    @AfterMethod(timeOut = 500)
    public void close() throws Exception { Thread.sleep(600_000); }
  }

  public static class InSetUpTwice {
    @BeforeMethod(timeOut = 500)
    public void open() throws Exception { Thread.sleep(600_000); }

    @Test
    public void runs() {}

    @AfterMethod(alwaysRun = true)
    public void close() { throw new IllegalStateException("a second error"); }
  }

  public static class InTestTwice {
    @Test(timeOut = 500)
    public void hangs() throws Exception { Thread.sleep(600_000); }

    @AfterMethod(alwaysRun = true)
    public void close() { throw new IllegalStateException("a second error"); }
  }

  public static class InCleanUpTwice {
    @Test
    public void runs() { throw new IllegalStateException("a second error"); }

    @AfterMethod(timeOut = 500)
    public void close() throws Exception { Thread.sleep(600_000); }
  }

  public abstract static class Base {
    @Test(invocationCount = 2, threadPoolSize = 2, timeOut = 1000, expectedExceptions = Exception.class)
    public void inherited() throws Exception { Thread.sleep(600_000); }
  }

  public static class Hidden extends Base {
    @Test(timeOut = 500, expectedExceptions = Exception.class)
    public void expectsAny() throws Exception { Thread.sleep(600_000); }

    @Test(timeOut = 500, expectedExceptions = IllegalStateException.class)
    public void expectsAnother() throws Exception { Thread.sleep(600_000); }

    @Test(invocationCount = 2, threadPoolSize = 2, timeOut = 1000)
    public void pooled() throws Exception { Thread.sleep(600_000); }

    @Test(invocationCount = 2, invocationTimeOut = 500, expectedExceptions = Exception.class)
    public void repeated() throws Exception { Thread.sleep(600_000); }

    @Test(timeOut = 600_000)
    public void prompt() {}
  }
}
