package own;

import java.util.List;
import org.testng.IAlterSuiteListener;
import org.testng.annotations.Test;
import org.testng.xml.XmlSuite;

/** Gives the suite a limit, as its XML file would, if CONTRACT_WORD is "methods". */
public class Suite implements IAlterSuiteListener {
  @Override
  public void alter(List<XmlSuite> suites) {
    if (System.getenv("CONTRACT_WORD").equals("methods")) {
      suites.get(0).setParallel(XmlSuite.ParallelMode.METHODS);
      suites.get(0).setTimeOut("1000");
    }
  }

  /** Its own limit is longer than the suite's. */
  public static class Slow {
    @Test(timeOut = 600_000, expectedExceptions = Exception.class)
    public void hangs() throws Exception { Thread.sleep(600_000); }
  }
}
