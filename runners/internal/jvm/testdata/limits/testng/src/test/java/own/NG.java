package own;

import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeoutException;
import org.testng.Assert;
import org.testng.annotations.Test;

/** Tests that end by themselves, within their limits. */
public class NG {
  @Test(timeOut = 600_000)
  public void givesUp() throws Exception {
    throw new TimeoutException("Method own.NG.givesUp() didn't finish within the time-out 500");
  }

  @Test(invocationCount = 2, threadPoolSize = 2, timeOut = 600_000)
  public void pooled() {}

  @Test
  public void keepsItsAgent() {
    Assert.assertTrue(ManagementFactory.getRuntimeMXBean().getInputArguments().toString().contains("jacoco"));
  }
}
